#include "shim/wrap/follow.h"

void configure_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void configure_after(struct wrapped_call *wrapped) {
    (void)wrapped;
}
