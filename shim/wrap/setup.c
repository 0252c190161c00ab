#include "shim/wrap/follow.h"

void setup_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void setup_after(struct wrapped_call *wrapped) {
    (void)wrapped;
}
