/* A guard binds a context and puts back what it found. It is never the switch to blame. */
#include "tests/programs/common/steps.h"
#include "tests/programs/libraries/neighbour.h"

static void end_both(void) {
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

static void allocate(void) {
    SHOW(cuMemAlloc(&mem, BYTES));
}

static __attribute__((noinline)) void borrow(CUcontext context) {
    CUcontext saved;
    MUST(cuCtxGetCurrent(&saved));
    MUST(cuCtxSetCurrent(context));
    MUST(cuCtxSetCurrent(saved)); /* @restored */
}

SCENARIO(switch_before_own_guard) {
    create_floating(&b);
    create(&a);
    CUfunction function = load_kernel();
    MUST(cuCtxSetCurrent(b)); /* @switched */
    borrow(a);
    SHOW(launch(function, NULL));
    end_both();
}

SCENARIO(switch_before_a_librarys_guard) {
    create_floating(&b);
    create(&a);
    CUfunction function = load_kernel();
    MUST(cuCtxPushCurrent(b)); /* @pushed */
    neighbour_work_under(a);
    SHOW(launch(function, NULL));
    end_both();
}

SCENARIO(early_pop_before_a_librarys_guard) {
    create(&b);
    create(&a);
    CUfunction function = load_kernel();
    MUST(cuCtxPopCurrent(&popped)); /* @too_early */
    for (int i = 0; i < 2; i++)
        neighbour_work_under(b);
    SHOW(launch(function, NULL));
    end_both();
}

SCENARIO(last_pop_before_a_librarys_guard) {
    create(&a);
    MUST(cuCtxPopCurrent(&popped)); /* @too_early */
    neighbour_work_under(a);
    allocate();
    SHOW(cuCtxDestroy(a));
}

static void work_after_a_guard(void) {
    neighbour_work_under(a);
    SHOW(cuMemAlloc(&mem, BYTES)); /* @used */
}

SCENARIO(only_a_librarys_guard_bound_this_thread) {
    create(&a);
    on_worker(work_after_a_guard);
    end_worker();
    SHOW(cuCtxDestroy(a));
}

SCENARIO(called_back_inside_a_librarys_guard) {
    create_floating(&b);
    create(&a);
    neighbour_call_back_under(b, allocate);
    allocate();
    end_both();
}

SCENARIO(query_with_no_context) {
    size_t available, total;
    CUdevice device;
    create(&a);
    MUST(cuCtxPopCurrent(&popped)); /* @too_early */
    SHOW(cuCtxGetDevice(&device));
    SHOW(cuMemGetInfo(&available, &total)); /* @used */
    SHOW(cuCtxDestroy(a));
}
