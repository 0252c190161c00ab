/* Who holds a primary context, when two libraries or threads share it. */
#include "tests/programs/common/steps.h"
#include "tests/programs/libraries/neighbour.h"

static void release(void) {
    SHOW(cuDevicePrimaryCtxRelease(0)); /* @released */
}

SCENARIO(primary_ends_under_caller) {
    retain();
    set_primary();
    release();
}

SCENARIO(primary_reset_under_other_thread) {
    retain();
    on_worker(set_primary);
    SHOW(legacy_reset(0)); /* @ended */
    end_worker();
}

SCENARIO(inactive_primary_bound) {
    retain();
    release();
    set_primary();
    retain();
    work();
    pop();
    release();
}

SCENARIO(one_reference_kept) {
    retain(); /* @retained */
}

SCENARIO(one_reference_on_each_thread) {
    for (int i = 0; i < 3; i++) {
        on_worker(retain);
        end_worker();
    }
}

SCENARIO(retain_again_after_each_reset) {
    for (int i = 0; i < 3; i++) {
        retain();
        set_primary();
        work();
        SHOW(legacy_reset(0));
    }
}

SCENARIO(library_ends_primary_it_never_took) {
    retain(); /* @retained */
    SHOW(neighbour_release());
    primary_state();
}

SCENARIO(library_releases_more_than_it_took) {
    retain();
    retain();
    neighbour_retain();
    SHOW(neighbour_release());
    SHOW(neighbour_release()); /* @again */
    primary_state();
    release();
}

SCENARIO(reset_under_library_reference) {
    neighbour_retain();
    retain();
    SHOW(legacy_reset(0)); /* @ended */
}

SCENARIO(reset_under_library_stream) {
    retain();
    set_primary();
    neighbour_stream();
    SHOW(legacy_reset(0)); /* @ended */
}

SCENARIO(green_ends_before_library_stream) {
    retain();
    create_green();
    neighbour_green_stream(green);
    SHOW(cuGreenCtxDestroy(green)); /* @ended */
    release();
}
