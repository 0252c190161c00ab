/* Something spoils a stream capture, and the capturing code gets the error. */
#include "tests/programs/common/kernels.h"

static void begin_capture(CUstreamCaptureMode mode) {
    MUST(cuStreamBeginCapture(stream, mode)); /* @begun */
    run_layers(1);
}

static void finish_capture(void) {
    SHOW(launch_with(store, stream, buffer)); /* @next_launch */
    SHOW(cuStreamEndCapture(stream, &graph)); /* @capture_end */
}

static void pin_next_batch(void) {
    void *batch;
    SHOW(cuMemHostAlloc(&batch, MIB, 0)); /* @pin_next_batch */
}

/* A data loader's thread pinned memory while the main thread captured in global mode. */
PROGRAM(capture_broken_by_loader_thread) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    on_another_thread(pin_next_batch);
    finish_capture();
}

static void upload_size(void) {
    SHOW(cuMemcpyHtoD(buffer, &word, sizeof word)); /* @upload_size */
}

/* A container library copied on the legacy stream while a blocking stream was being captured. */
PROGRAM(capture_broken_by_legacy_stream) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
    upload_size();
    finish_capture();
}

static void destroy_old_tensor(void) {
    SHOW(cuMemFree(workspace)); /* @destroy_old_tensor */
}

/* The garbage collector ran in the middle of a capture, and a destructor freed device memory. */
PROGRAM(capture_broken_by_destructor) {
    open_gpu();
    MUST(cuMemAlloc(&workspace, 4 * MIB));
    begin_capture(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    destroy_old_tensor();
    finish_capture();
}

static void prefetch_on_side_stream(void) {
    MUST(cuEventRecord(event, stream));
    MUST(cuStreamWaitEvent(side, event, 0)); /* @prefetch_on_side_stream */
    SHOW(launch_with(store, side, buffer + 128));
}

/* Work was forked onto a second stream during a capture, and never joined. */
PROGRAM(capture_fork_not_joined) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    prefetch_on_side_stream();
    finish_capture();
}

static void start_recording(void) {
    SHOW(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)); /* @start_recording */
}

/* A task began a capture on one thread, and was resumed on another to end it. */
PROGRAM(capture_ended_on_another_thread) {
    open_gpu();
    start_recording();
    on_another_thread(finish_capture);
}

/* The loader pins memory during a thread-local capture, whose fork is joined. */
PROGRAM(ok_capture_beside_loader_thread) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    on_another_thread(pin_next_batch);
    prefetch_on_side_stream();
    MUST(cuEventRecord(event, side));
    MUST(cuStreamWaitEvent(stream, event, 0));
    finish_capture();
    replay();
}
