#include "shim/wrap/follow.h"

void memory_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void memory_after(struct wrapped_call *wrapped) {
    (void)wrapped;
}
