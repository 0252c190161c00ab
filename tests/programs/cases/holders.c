/* Which retain a leak or a release is put down to. */
#include "tests/programs/common/steps.h"
#include "tests/programs/libraries/neighbour.h"

static void release(void) {
    MUST(cuDevicePrimaryCtxRelease(0));
}

static void start_app(void) {
    MUST(cuDevicePrimaryCtxRetain(&primary, 0)); /* @app */
}

static void innocent(void) {
    retain(); /* @innocent */
    release();
}

static void guilty(void) {
    retain(); /* @guilty */
}

static void repeat(void (*step)(void), int times) {
    while (times--)
        step();
}

SCENARIO(leak_through_a_busy_wrapper) {
    start_app();
    repeat(innocent, 200);
    repeat(guilty, 3);
}

SCENARIO(leak_before_a_busy_wrapper) {
    repeat(guilty, 3);
    repeat(innocent, 200);
}

SCENARIO(wrapper_shared_with_a_singleton) {
    retain(); /* @singleton */
    repeat(guilty, 3);
}

SCENARIO(release_of_either_retain) {
    start_app();
    guilty();
    release();
}

static void leak_and_shut_down(void) {
    guilty();
    release();
}

SCENARIO(release_nearer_to_the_leak) {
    start_app();
    leak_and_shut_down();
}

SCENARIO(earlier_references_released_last) {
    repeat(start_app, 2);
    repeat(guilty, 2);
    repeat(release, 2);
}

/* Two singletons start while two requests are open. Nobody keeps more than one. */
SCENARIO(singletons_among_open_requests) {
    repeat(start_app, 2);
    retain();
    guilty();
    repeat(release, 2);
}

/* As Numba's cuda.close() does to a context that cuda.core retained. */
SCENARIO(reference_taken_away_after_a_reset) {
    neighbour_retain();
    MUST(cuDevicePrimaryCtxReset(0));
    MUST(cuDevicePrimaryCtxRelease(0)); /* @closed */
    SHOW(neighbour_release());
}

SCENARIO(green_context_ends_the_primary) {
    retain();
    create_unconverted_green();
    on_worker(set_primary);
    SHOW(cuDevicePrimaryCtxRelease(0));
    SHOW(cuGreenCtxDestroy(green)); /* @ended */
    primary_state();
    end_worker();
}

SCENARIO(green_context_on_two_threads) {
    retain();
    create_green();
    set_view();
    on_worker(set_view);
    end_worker();
    MUST(cuCtxSetCurrent(NULL));
    MUST(cuGreenCtxDestroy(green));
}
