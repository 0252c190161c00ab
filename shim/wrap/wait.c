#include "shim/wrap/follow.h"

void wait_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void wait_after(struct wrapped_call *wrapped) {
    (void)wrapped;
}
