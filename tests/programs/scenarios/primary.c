/* Primary contexts: retain, release and reset. */
#include "tests/programs/common/steps.h"

static void release_four_times(void) {
    for (int i = 0; i < 4; i++) {
        SHOW(cuDevicePrimaryCtxRelease(0)); /* @again */
        primary_state();
    }
}

SCENARIO(primary_balanced) {
    retain();
    MUST(cuCtxPushCurrent(primary));
    work();
    pop();
    SHOW(cuDevicePrimaryCtxRelease(0));
    primary_state();
}

SCENARIO(primary_leak) {
    for (int i = 0; i < 3; i++)
        retain(); /* @retained */
    SHOW(cuDevicePrimaryCtxRelease(0));
    primary_state();
}

SCENARIO(primary_destroyed) {
    retain();                    /* @retained */
    SHOW(cuCtxDestroy(primary)); /* @destroyed */
    primary_state();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

SCENARIO(primary_over_release) {
    retain();
    SHOW(cuDevicePrimaryCtxRelease(0)); /* @ended */
    SHOW(cuDevicePrimaryCtxRelease(0)); /* @again */
}

SCENARIO(primary_released_while_current) {
    retain(); /* @retained */
    on_worker(set_primary);
    SHOW(cuDevicePrimaryCtxRelease(0)); /* @ended */
    on_worker(look);
    end_worker();
}

SCENARIO(primary_revived) {
    retain();
    set_primary();
    CUcontext first = primary;
    unsigned long long id = id_of(primary);
    SHOW(cuDevicePrimaryCtxRelease(0)); /* @ended */
    current();
    work(); /* @used */
    retain();
    printf("  same handle %d, same id %d\n", first == primary, id == id_of(primary));
    work();
    pop();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

SCENARIO(primary_reset_while_retained) {
    retain();
    retain();
    set_primary();
    MUST(cuMemAlloc(&mem, BYTES));
    SHOW(cuDevicePrimaryCtxReset(0)); /* @ended */
    primary_state();
    current();
    work(); /* @used */
    SHOW(cuMemFree(mem));
    retain();
    work();
    release_four_times();
}

SCENARIO(primary_legacy_reset) {
    retain();
    retain();
    set_primary();
    SHOW(legacy_reset(0));
    primary_state();
    retain();
    work();
    pop();
    release_four_times();
}

SCENARIO(primary_legacy_release) {
    retain();
    retain();
    for (int i = 0; i < 3; i++) {
        SHOW(legacy_release(0)); /* @again */
        primary_state();
    }
}
