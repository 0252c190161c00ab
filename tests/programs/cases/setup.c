/* The primary context is opened too early, or passed over. */
#include "tests/programs/common/kernels.h"

static void choose_block_size(void) {
    MUST(cuDevicePrimaryCtxRetain(&primary, 0)); /* @choose_block_size */
}

static void start_runtime(void) {
    SHOW(legacy_set_flags(0, CU_CTX_SCHED_BLOCKING_SYNC));
    bind_primary(0);
    MUST(cuCtxGetFlags(&word));
    SHOW(word & CU_CTX_SCHED_MASK);
}

/* An early tuning step opened the primary context, so the runtime's flags came too late. */
PROGRAM(flags_set_too_late) {
    MUST(cuInit(0));
    choose_block_size();
    start_runtime();
}

/* The flags are set first, and the tuning step shares the context. */
PROGRAM(ok_flags_set_first) {
    MUST(cuInit(0));
    start_runtime();
    choose_block_size();
}

static void open_decoder(void) {
    SHOW(cuCtxCreate(&a, NULL, 0, 0)); /* @open_decoder */
    MUST(cuCtxPopCurrent(NULL));
}

/* A decoder made its own context in a process that already worked in the primary one. */
PROGRAM(second_context_by_accident) {
    size_t before, after, total;
    open_gpu();
    run_layers(1);
    MUST(cuMemGetInfo(&before, &total));
    open_decoder();
    MUST(cuMemGetInfo(&after, &total));
    SHOW(before > after + 100 * MIB);
    MUST(cuCtxPushCurrent(a));
    make_frame(7);
    MUST(cuCtxPopCurrent(NULL));
    SHOW(cuMemcpyDtoD(buffer, workspace, 4096));
    MUST(cuCtxSynchronize());
    MUST(cuCtxDestroy(a));
}
