/* The life of a green context. */
#include "tests/programs/common/steps.h"

SCENARIO(green_leak) {
    create_green(); /* @created */
}

SCENARIO(green_destroy_own_top) {
    retain();
    create_green(); /* @created */
    set_view();
    SHOW(cuGreenCtxDestroy(green)); /* @ended */
    look();                         /* @used */
    SHOW(cuDevicePrimaryCtxRelease(0));
}

SCENARIO(green_destroy_on_other_thread) {
    retain();
    create_green(); /* @created */
    on_worker(set_view);
    SHOW(cuGreenCtxDestroy(green)); /* @ended */
    on_worker(look);
    end_worker();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

SCENARIO(green_on_two_threads) {
    create_green();
    set_view(); /* @first */
    on_worker(set_view);
    end_worker();
    pop();
    SHOW(cuGreenCtxDestroy(green));
}

SCENARIO(green_live_stream) {
    retain();
    create_green();
    MUST(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0)); /* @made */
    SHOW(cuGreenCtxDestroy(green));                                          /* @ended */
    SHOW(cuStreamSynchronize(stream));                                       /* @used */
    SHOW(cuStreamDestroy(stream));
    SHOW(cuDevicePrimaryCtxRelease(0));
}

SCENARIO(green_double_destroy) {
    retain();
    create_green();                 /* @created */
    SHOW(cuGreenCtxDestroy(green)); /* @ended */
    SHOW(cuGreenCtxDestroy(green)); /* @again */
    primary_state();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

SCENARIO(green_view_destroyed) {
    create_green();           /* @created */
    SHOW(cuCtxDestroy(view)); /* @destroyed */
    primary_state();
    SHOW(cuGreenCtxDestroy(green));
}

SCENARIO(green_stale_view) {
    retain();
    create_green();                 /* @created */
    SHOW(cuGreenCtxDestroy(green)); /* @ended */
    SHOW(cuCtxPushCurrent(view));   /* @used */
    look();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

SCENARIO(green_unconverted) {
    create_unconverted_green();               /* @created */
    SHOW(cuCtxPushCurrent((CUcontext)green)); /* @used */
    look();
    SHOW(cuGreenCtxDestroy(green));
}
