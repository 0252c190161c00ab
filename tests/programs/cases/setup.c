/* The primary context is opened too early, or passed over. */
#include "tests/programs/common/kernels.h"
#include "tests/programs/libraries/neighbour.h"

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

static void set_blocking_sync(void) {
    MUST(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC)); /* @flags */
}

static void work_in_the_primary(void) {
    bind_primary(0);
    make_frame(1); /* @used */
    MUST(cuCtxGetFlags(&word));
    SHOW(word & CU_CTX_SCHED_MASK);
}

static void probe_the_gpu(void) {
    retain();
    MUST(cuDevicePrimaryCtxRelease(0)); /* @ended */
}

SCENARIO(flags_lost_to_a_probe) {
    set_blocking_sync();
    probe_the_gpu();
    work_in_the_primary();
}

SCENARIO(flags_set_again) {
    set_blocking_sync();
    probe_the_gpu();
    set_blocking_sync();
    work_in_the_primary();
}

SCENARIO(flags_lost_and_never_missed) {
    set_blocking_sync();
    work_in_the_primary();
    MUST(cuDevicePrimaryCtxRelease(0));
    probe_the_gpu();
}

SCENARIO(refused_flags_are_in_force) {
    start_runtime();
    start_runtime();
}

SCENARIO(library_creates_beside_the_primary) {
    retain(); /* @retained */
    neighbour_create(&a);
    MUST(cuCtxDestroy(a));
}

SCENARIO(primary_opened_beside_a_librarys_context) {
    neighbour_create(&a);
    retain(); /* @retained */
    MUST(cuCtxDestroy(a));
}

SCENARIO(own_context_only_probes) {
    open_gpu();
    run_layers(1);
    open_decoder();
    MUST(cuCtxDestroy(a));
}

SCENARIO(leaked_context_holds_memory) {
    create(&a);
    MUST(cuMemAlloc(&mem, 24 * MIB));
    MUST(cuMemAlloc(&mem, MIB));
    MUST(cuMemFree(mem));
}
