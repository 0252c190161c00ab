/* Ending a created context, wherever it lies on whichever stack. */
#include "tests/programs/common/steps.h"

SCENARIO(destroy_own_top) {
    create(&a);            /* @created */
    SHOW(cuCtxDestroy(a)); /* @ended */
    current();
}

SCENARIO(destroy_on_other_thread) {
    create_floating(&a); /* @created */
    on_worker(set_a);
    SHOW(cuCtxDestroy(a)); /* @ended */
    on_worker(look);
    end_worker();
}

SCENARIO(destroy_after_thread_exit) {
    create_floating(&a);
    on_worker(set_a);
    end_worker();
    SHOW(cuCtxDestroy(a));
}

SCENARIO(destroy_buried) {
    create(&a); /* @created */
    create(&b);
    SHOW(cuCtxDestroy(a)); /* @ended */
    current();
    pop();
    look(); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(destroy_in_creation_order) {
    create(&a); /* @created */
    create(&b);
    SHOW(cuCtxDestroy(a)); /* @ended */
    SHOW(cuCtxDestroy(b));
    current();
}

SCENARIO(destroy_pushed_twice) {
    create(&a); /* @created */
    push_a();
    SHOW(cuCtxDestroy(a)); /* @ended */
    look();                /* @used */
}

SCENARIO(destroy_then_pop) {
    create_floating(&a);
    create(&b);
    push_a();
    SHOW(cuCtxDestroy(a));
    pop(); /* @emptied */
    current();
    work(); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(detach_pops_for_you) {
    create_floating(&a);
    create(&b);
    push_a();
    SHOW(cuCtxDetach(a));
    work();
    pop();
    SHOW(cuCtxDestroy(b));
}

SCENARIO(attach_detach) {
    create(&a);
    SHOW(cuCtxAttach(&popped, 0));
    SHOW(cuCtxDetach(a));
    current();
    work();
    SHOW(cuCtxDetach(a));
    current();
}
