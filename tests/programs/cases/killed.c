/* A kernel's fault kills the context, and an innocent call gets the error. */
#include "tests/programs/common/kernels.h"

#include <unistd.h>

static void read_result(void) {
    SHOW(cuMemcpyDtoH(&word, buffer, sizeof word));
}

static void scatter_with_bad_index(void) {
    SHOW(launch_with(store, stream, buffer + (1ull << 40))); /* @scatter_with_bad_index */
}

/* One kernel among many wrote far out of bounds, and the error came from a later copy. */
PROGRAM(bad_address_seen_by_copy) {
    open_gpu();
    hold_back(stream);
    run_layers(20);
    scatter_with_bad_index();
    run_layers(20);
    read_result();
}

static void embed_unknown_token(void) {
    SHOW(launch_with(look_up, stream, 5000)); /* @embed_unknown_token */
}

static void watchdog(void) {
    CUresult polled;
    while ((polled = cuEventQuery(event)) == CUDA_ERROR_NOT_READY)
        usleep(1000);
    SHOW(polled);
}

/* A device assert failed, and the only stack in the log was that of a thread polling an event. */
PROGRAM(assert_seen_by_watchdog) {
    open_gpu();
    MUST(launch_with(look_up, stream, 5));
    hold_back(stream);
    embed_unknown_token();
    run_layers(3);
    MUST(cuEventRecord(event, stream));
    on_another_thread(watchdog);
}

static void fill_sliced_view(void) {
    SHOW(launch_with(store4, side, buffer + 4)); /* @fill_sliced_view */
}

/* A vectorised kernel got a view that starts one element in, and another stream's wait failed. */
PROGRAM(misaligned_on_second_stream) {
    open_gpu();
    hold_back(side);
    fill_sliced_view();
    hold_back(stream);
    hold_back(stream);
    run_layers(3);
    SHOW(cuStreamSynchronize(stream));
}

static void record_wait_for_peer(void) {
    SHOW(launch_with(need_flag, stream, buffer)); /* @record_wait_for_peer */
}

/* A kernel that traps when its peer does not answer was captured, and trapped in the replay. */
PROGRAM(trap_inside_graph) {
    open_gpu();
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    run_layers(2);
    record_wait_for_peer();
    run_layers(2);
    MUST(cuStreamEndCapture(stream, &graph));
    replay();
}

static void empty_cache(void) {
    SHOW(cuMemFree(workspace)); /* @empty_cache */
}

static void use_workspace(void) {
    SHOW(launch_with(store, stream, workspace)); /* @use_workspace */
    SHOW(cuStreamSynchronize(stream));
}

/* A cache was emptied while an operator still kept a raw pointer into it. */
PROGRAM(kernel_given_freed_pointer) {
    open_gpu();
    MUST(cuMemAlloc(&workspace, 64 * MIB));
    use_workspace();
    empty_cache();
    use_workspace();
}

/* An allocation fails, the cache is emptied, and the work goes on in a new buffer. */
PROGRAM(ok_out_of_memory_then_retry) {
    CUdeviceptr huge;
    open_gpu();
    MUST(cuMemAlloc(&workspace, 64 * MIB));
    use_workspace();
    SHOW(cuMemAlloc(&huge, 1ull << 42));
    empty_cache();
    MUST(cuMemAlloc(&workspace, 64 * MIB));
    use_workspace();
}
