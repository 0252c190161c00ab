#include "shim/wrap/follow.h"

void graph_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void graph_after(struct wrapped_call *wrapped) {
    (void)wrapped;
}
