/* What ties a green context to its primary. */
#include "tests/programs/common/steps.h"

SCENARIO(green_balanced) {
    create_green();
    primary_state();
    current();
    retain();
    CUcontext again;
    MUST(cuCtxFromGreenCtx(&again, green));
    printf("  view stable %d, view is primary %d, view is green handle %d, same id as primary %d\n",
           again == view, view == primary, (void *)view == (void *)green,
           id_of(view) == id_of(primary));
    MUST(cuCtxPushCurrent(view));
    current();
    work();
    pop();
    SHOW(cuDevicePrimaryCtxRelease(0));
    primary_state();
    SHOW(cuGreenCtxDestroy(green));
    primary_state();
}

SCENARIO(green_under_reset) {
    create_green();                   /* @created */
    SHOW(cuDevicePrimaryCtxReset(0)); /* @refused */
    primary_state();
    set_view();
    pop();
    SHOW(cuGreenCtxDestroy(green));
}

SCENARIO(green_reference_stolen) {
    create_green();                     /* @created */
    SHOW(cuDevicePrimaryCtxRelease(0)); /* @refused */
    primary_state();
    set_view();
    pop();
    SHOW(cuGreenCtxDestroy(green));
}

SCENARIO(green_shares_with_primary) {
    retain();
    set_primary();
    create_green();
    CUfunction f = load_kernel();
    MUST(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    MUST(cuEventCreate(&event, 0));
    SHOW(launch(f, stream));
    SHOW(cuEventRecord(event, stream));

    MUST(cuCtxPushCurrent(view));
    SHOW(launch(f, NULL));
    MUST(cuMemAlloc(&mem, BYTES));
    SHOW(cuCtxSynchronize());
    pop();
    SHOW(cuStreamDestroy(stream));
    SHOW(cuGreenCtxDestroy(green));

    SHOW(cuMemsetD8(mem, 0, 4096));
    SHOW(cuMemFree(mem));
    SHOW(cuEventDestroy(event));
    SHOW(cuModuleUnload(module));
    pop();
    SHOW(cuDevicePrimaryCtxRelease(0));
}
