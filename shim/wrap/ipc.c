#include "shim/wrap/follow.h"

void ipc_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void ipc_after(struct wrapped_call *wrapped) {
    (void)wrapped;
}
