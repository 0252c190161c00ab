/* Push, pop and set. */
#include "tests/programs/common/steps.h"

SCENARIO(balanced) {
    create_floating(&a);
    push_a();
    work();
    pop();
    SHOW(cuCtxDestroy(a));
}

SCENARIO(pop_empty) {
    pop(); /* @popped */
}

SCENARIO(push_without_pop) {
    create_floating(&a);
    for (int i = 0; i < 3; i++)
        on_worker(push_a);
    end_worker();
    SHOW(cuCtxDestroy(a));
}

SCENARIO(set_replaces_top) {
    create_floating(&a);
    create(&b);
    set_a();
    pop();
    current();
    SHOW(cuCtxDestroy(a));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(set_null_pops) {
    create(&a);
    create(&b);
    SHOW(cuCtxSetCurrent(NULL));
    current();
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

SCENARIO(no_current_context) {
    create(&a); /* @bound_elsewhere */
    on_worker(work);
    end_worker();
    SHOW(cuCtxDestroy(a));
}
