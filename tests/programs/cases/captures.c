/* Something spoils a stream capture, and the capturing code gets the error. */
#include "shim/ctxsan.h"
#include "tests/programs/common/kernels.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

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

static void wait_for_own_stream(void) {
    SHOW(cuStreamSynchronize(stream)); /* @broke */
}

PROGRAM(capture_broken_by_reading_a_result) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
    wait_for_own_stream();
    finish_capture();
}

static void wait_for_device(void) {
    SHOW(cuCtxSynchronize()); /* @broke */
}

PROGRAM(capture_broken_by_wait_for_device) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    on_another_thread(wait_for_device);
    finish_capture();
}

static void poll_event(void) {
    SHOW(cuEventQuery(event)); /* @poll_event */
}

/* As NCCL's watchdog does. A query is a probe, but this one is refused and does harm. */
PROGRAM(capture_broken_by_watchdog) {
    open_gpu();
    MUST(cuEventRecord(event, side));
    MUST(cuCtxSynchronize());
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    on_another_thread(poll_event);
    finish_capture();
}

PROGRAM(capture_broken_by_query_of_its_event) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
    MUST(cuEventRecord(event, stream));
    poll_event();
    finish_capture();
}

static void poll_in_relaxed_mode(void) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    poll_event();
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
}

PROGRAM(ok_watchdog_in_relaxed_mode) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    on_another_thread(poll_in_relaxed_mode);
    finish_capture();
}

PROGRAM(capture_broken_after_mode_was_restored) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    poll_in_relaxed_mode();
    pin_next_batch();
    finish_capture();
}

static void ask_about_legacy_stream(void) {
    CUstreamCaptureStatus status;
    SHOW(cuStreamIsCapturing(CU_STREAM_LEGACY, &status));
}

PROGRAM(ok_refused_question_leaves_capture_intact) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ask_about_legacy_stream();
    finish_capture();
}

PROGRAM(capture_broken_after_refused_question) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ask_about_legacy_stream();
    pin_next_batch();
    finish_capture();
}

PROGRAM(capture_waits_for_outside_event) {
    open_gpu();
    MUST(launch_with(store, side, buffer));
    MUST(cuEventRecord(event, side));
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    SHOW(cuStreamWaitEvent(stream, event, 0)); /* @broke */
    finish_capture();
}

PROGRAM(two_captures_merged) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
    MUST(cuStreamBeginCapture(side, CU_STREAM_CAPTURE_MODE_RELAXED));
    MUST(launch_with(store, side, buffer));
    MUST(cuEventRecord(event, side));
    SHOW(cuStreamWaitEvent(stream, event, 0)); /* @broke */
    SHOW(cuStreamEndCapture(stream, &graph));
    SHOW(cuStreamEndCapture(side, &graph));
}

PROGRAM(capture_ended_on_forked_stream) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    prefetch_on_side_stream();
    SHOW(cuStreamEndCapture(side, &graph)); /* @broke */
    SHOW(cuStreamEndCapture(stream, &graph));
}

PROGRAM(capture_broken_on_forked_stream) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
    prefetch_on_side_stream();
    SHOW(cuStreamQuery(side)); /* @broke */
    finish_capture();
}

/* Only the global one is harmed, although the other began later. */
PROGRAM(one_of_two_captures_broken) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    MUST(cuStreamBeginCapture(side, CU_STREAM_CAPTURE_MODE_RELAXED));
    pin_next_batch();
    SHOW(cuStreamEndCapture(side, &graph));
    finish_capture();
}

PROGRAM(capture_broken_each_time) {
    open_gpu();
    for (int i = 0; i < 5; i++) {
        begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
        wait_for_own_stream();
        finish_capture();
    }
}

/* A watchdog that aborts when its query fails. */
PROGRAM(capture_broken_then_killed) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    on_another_thread(poll_event);
    _exit(0);
}

static atomic_bool pinned;

static void *pin_at_once(void *started) {
    void *batch;
    MUST(cuCtxSetCurrent(primary));
    pthread_barrier_wait(started);
    cuMemHostAlloc(&batch, MIB, 0); /* @broke */
    pinned = true;
    return NULL;
}

/* The capturing thread learns of it before the loader's call has returned. */
PROGRAM(capture_broken_in_a_race) {
    open_gpu();
    for (int i = 0; i < 20; i++) {
        pthread_t loader;
        pthread_barrier_t started;
        CUstreamCaptureStatus status;
        pinned = false;
        MUST(pthread_barrier_init(&started, NULL, 2));
        MUST(pthread_create(&loader, NULL, pin_at_once, &started));
        begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
        pthread_barrier_wait(&started);
        do
            MUST(cuStreamIsCapturing(stream, &status));
        while (status == CU_STREAM_CAPTURE_STATUS_ACTIVE && !pinned);
        SHOW(cuStreamEndCapture(stream, &graph));
        MUST(pthread_join(loader, NULL));
        MUST(pthread_barrier_destroy(&started));
    }
}

/* A caller that found the driver's function in a way that ctxsan does not see. */
PROGRAM(capture_broken_unseen) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    void *(*look_up_directly)(void *, const char *) = dlsym(dlopen("libc.so.6", RTLD_NOW), "dlsym");
    CUresult (*wait)(CUstream) = look_up_directly(driver, "cuStreamSynchronize");
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    SHOW(wait(stream));
    finish_capture();
}

CUresult
    cuStreamBeginCapture_per_thread(CUstream,
                                    CUstreamCaptureMode) __asm__("cuStreamBeginCapture_v2_ptsz");

static void *capture_own_stream(void *unused) {
    MUST(cuCtxSetCurrent(primary));
    MUST(cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_RELAXED));
    SHOW(launch_with(store, CU_STREAM_PER_THREAD, buffer));
    SHOW(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph));
    return unused;
}

/* Two threads capture under one handle, and NULL is a third name for this thread's stream. */
PROGRAM(capture_of_per_thread_stream_broken) {
    pthread_t other;
    open_gpu();
    MUST(cuStreamBeginCapture_per_thread(NULL, CU_STREAM_CAPTURE_MODE_RELAXED)); /* @own_begun */
    MUST(pthread_create(&other, NULL, capture_own_stream, NULL));
    MUST(pthread_join(other, NULL));
    SHOW(cuStreamSynchronize(CU_STREAM_PER_THREAD));        /* @broke */
    SHOW(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph)); /* @capture_end */
}

static void follow(CUstream waiter, CUstream leader) {
    MUST(cuEventRecord(event, leader));
    MUST(cuStreamWaitEvent(waiter, event, 0));
}

/* A fork of a fork is joined to its parent, which is the one left open. */
PROGRAM(outer_fork_not_joined) {
    CUstream inner;
    open_gpu();
    MUST(cuStreamCreate(&inner, CU_STREAM_NON_BLOCKING));
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    prefetch_on_side_stream();
    follow(inner, side);
    MUST(launch_with(store, inner, buffer));
    follow(side, inner);
    MUST(launch_with(store, side, buffer));
    finish_capture();
}

/* The side stream serves three times, and only the last fork is not joined. */
PROGRAM(later_fork_not_joined) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (int i = 0; i < 2; i++) {
        follow(side, stream);
        MUST(launch_with(store, side, buffer));
        follow(stream, side);
    }
    prefetch_on_side_stream();
    finish_capture();
}

PROGRAM(work_after_join) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    prefetch_on_side_stream();
    follow(stream, side);
    SHOW(cuMemsetD8Async(buffer, 0, 4, side)); /* @late_work */
    finish_capture();
}

PROGRAM(capture_open_at_exit) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
}

PROGRAM(capture_open_at_thread_end) {
    open_gpu();
    on_another_thread(start_recording);
}

static void start_relaxed(void) {
    begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
}

PROGRAM(ok_relaxed_capture_handed_over) {
    open_gpu();
    on_another_thread(start_relaxed);
    finish_capture();
}

PROGRAM(ok_capture_ends_with_its_stream) {
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    SHOW(cuStreamDestroy(stream));
    MUST(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    pin_next_batch();
}

PROGRAM(ok_capture_ends_with_its_context) {
    initialise();
    create(&a);
    MUST(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    SHOW(cuCtxDestroy(a));
}

PROGRAM(capture_left_open_by_a_test) {
    open_gpu();
    ctxsan_label_push("test_forgets_to_end");
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ctxsan_label_pop();
    for (int i = 0; i < 3; i++) {
        ctxsan_label_push("test_victim");
        pin_next_batch();
        ctxsan_label_pop();
    }
}

PROGRAM(capture_broken_under_inner_label) {
    open_gpu();
    ctxsan_label_push("test_captures");
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ctxsan_label_push("layer 3");
    pin_next_batch();
    ctxsan_label_pop();
    finish_capture();
    ctxsan_label_pop();
}

/* The garbage collector frees an old graph in the middle of a new one's capture. */
PROGRAM(capture_broken_by_old_graph) {
    CUgraphExec old;
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    finish_capture();
    MUST(cuGraphInstantiate(&old, graph, 0));
    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    SHOW(cuGraphExecDestroy(old)); /* @broke */
    finish_capture();
}

PROGRAM(capture_broken_by_a_question) {
    unsigned flags;
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
    SHOW(cuStreamGetFlags(stream, &flags)); /* @broke */
    finish_capture();
}

PROGRAM(capture_broken_by_a_bad_launch) {
    void *arguments[] = {&buffer};
    open_gpu();
    begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
    SHOW(cuLaunchKernel(store, 1, 1, 1, 4096, 1, 1, 0, stream, arguments, NULL)); /* @broke */
    finish_capture();
}

/* Each stream's first call comes inside the capture, where a question from ctxsan would break it.
 */
PROGRAM(ok_streams_first_used_in_a_capture) {
    CUstream fresh;
    open_gpu();
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(cuStreamCreate(&fresh, CU_STREAM_DEFAULT));
    follow(fresh, stream);
    follow(side, fresh);
    SHOW(cuMemAllocAsync(&workspace, MIB, side));
    SHOW(cuMemsetD8Async(workspace, 0, 4, side));
    SHOW(cuMemFreeAsync(workspace, side));
    follow(stream, side);
    finish_capture();
}
