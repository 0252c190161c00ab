#include "shim/wrap/follow.h"

void capture_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void capture_after(struct wrapped_call *wrapped) {
    (void)wrapped;
}
