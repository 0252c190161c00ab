#include "shim/wrap/follow.h"

void callback_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void callback_after(struct wrapped_call *wrapped) {
    (void)wrapped;
}
