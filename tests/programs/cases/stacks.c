/* Stack faults and severities that the scenarios leave out. */
#include "tests/programs/common/steps.h"

static void push_a_then_b(void) {
    push_a();
    MUST(cuCtxPushCurrent(b));
}

static void pop_twice(void) {
    pop();
    pop();
}

SCENARIO(destroy_buried_on_other_thread) {
    create_floating(&a); /* @created */
    create_floating(&b);
    on_worker(push_a_then_b);
    SHOW(cuCtxDestroy(a)); /* @ended */
    on_worker(pop_twice);
    end_worker();
    SHOW(cuCtxDestroy(b));
}

SCENARIO(last_detach_under_other_thread) {
    create(&a);
    on_worker(set_a);
    SHOW(cuCtxDetach(a)); /* @ended */
    end_worker();
}

SCENARIO(push_left_on_top_at_exit) {
    retain();
    set_primary();
    MUST(cuCtxPushCurrent(primary)); /* @pushed */
}

SCENARIO(lone_push) {
    create_floating(&a);
    on_worker(push_a);
    end_worker();
    SHOW(cuCtxDestroy(a));
}

SCENARIO(growing_stack) {
    enum {
        DEPTH = 20000
    };
    create_floating(&a);
    for (int i = 0; i < DEPTH; i++)
        MUST(cuCtxPushCurrent(a)); /* @pushed */
    for (int i = 0; i < DEPTH; i++)
        MUST(cuCtxPopCurrent(&popped));
    SHOW(cuCtxDestroy(a));
}

SCENARIO(set_between_push_and_pop) {
    create_floating(&a);
    create_floating(&b);
    push_a();
    MUST(cuCtxSetCurrent(b));
    pop(); /* @popped */
    SHOW(cuCtxDestroy(a));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(work_after_destroy_emptied_stack) {
    create(&a);
    SHOW(cuCtxDestroy(a)); /* @emptied */
    work();                /* @used */
}

SCENARIO(set_without_restore) {
    retain();
    for (int i = 0; i < 500; i++)
        MUST(cuCtxSetCurrent(primary));
    work();
}

/* The worker's entry must stay dead when a new context takes its address. */
SCENARIO(stale_entry_at_reused_address) {
    create_floating(&a);
    on_worker(set_a);
    SHOW(cuCtxDestroy(a)); /* @ended */
    create_floating(&b);
    MUST(a != b);
    on_worker(work);
    SHOW(cuCtxDestroy(b));
    end_worker();
}

static void destroy_a(void) {
    SHOW(cuCtxDestroy(a));
}

/* Every bind has the same return address and stack position, as under the runtime. */
SCENARIO(binds_through_one_function) {
    create_floating(&a);
    set_a(); /* @first */
    set_a(); /* @second */
    on_worker(destroy_a);
    end_worker();
    work();
}
