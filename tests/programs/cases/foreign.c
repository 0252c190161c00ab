/* A handle used under a context that does not own it. */
#include "tests/programs/common/kernels.h"

static CUcontext first, second;

static void create_two_contexts(void) {
    MUST(cuInit(0));
    MUST(cuCtxCreate(&first, NULL, 0, 0));
    MUST(cuCtxPopCurrent(NULL));
    MUST(cuCtxCreate(&second, NULL, 0, 0));
    MUST(cuCtxSetCurrent(first));
}

static void destroy_two_contexts(void) {
    MUST(cuCtxSetCurrent(NULL));
    MUST(cuCtxDestroy(second));
    MUST(cuCtxDestroy(first));
}

static void compile_and_cache(void) {
    MUST(cuModuleLoadData(&module, KERNELS)); /* @compile_and_cache */
    MUST(cuModuleGetFunction(&busy, module, "busy"));
}

/* A kernel cache was keyed by the source alone, so a second context got the first's function. */
PROGRAM(cached_function_in_other_context) {
    create_two_contexts();
    compile_and_cache();
    SHOW(launch_with(busy, NULL, 0));
    MUST(cuCtxSetCurrent(second));
    SHOW(launch_with(busy, NULL, 0));
    destroy_two_contexts();
}

static void fill_event_pool(void) {
    MUST(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)); /* @fill_event_pool */
}

/* One pool of events served every context, and an event was asked to record another's work. */
PROGRAM(pooled_event_records_other_context) {
    create_two_contexts();
    fill_event_pool();
    SHOW(cuCtxRecordEvent(first, event));
    SHOW(cuCtxRecordEvent(second, event));
    destroy_two_contexts();
}

/* Each context gets its own function from a library, and one waits for the other's event. */
PROGRAM(ok_two_contexts_cooperate) {
    create_two_contexts();
    fill_event_pool();
    SHOW(launch_with(library_function("busy"), NULL, 0));
    SHOW(cuCtxRecordEvent(first, event));
    MUST(cuCtxSetCurrent(second));
    SHOW(cuCtxWaitEvent(second, event));
    SHOW(launch_with(library_function("busy"), NULL, 0));
    SHOW(cuCtxSynchronize());
    destroy_two_contexts();
}

SCENARIO(green_context_records_other_contexts_event) {
    create(&a);
    fill_event_pool();
    create_green();
    SHOW(cuGreenCtxRecordEvent(green, event)); /* @used */
    SHOW(cuGreenCtxDestroy(green));
    SHOW(cuCtxDestroy(a));
}

/* An event that is made under a green context is its primary's. */
SCENARIO(green_context_records_own_event) {
    create_green();
    MUST(cuCtxPushCurrent(view));
    fill_event_pool();
    SHOW(cuGreenCtxRecordEvent(green, event));
    MUST(cuCtxPopCurrent(&popped));
    SHOW(cuGreenCtxDestroy(green));
}
