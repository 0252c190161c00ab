/* Which launches a wait clears, and every way to launch. `good` marks a launch that must not be a
 * suspect, and `pending` one that must. */
#include "shim/ctxsan.h"
#include "tests/programs/common/kernels.h"

#include <stdlib.h>

#define FAR (buffer + (1ull << 40))

static void launch_good(CUstream on) {
    MUST(launch_with(store, on, buffer)); /* @good */
}

static void launch_pending(CUstream on) {
    MUST(launch_with(store, on, buffer)); /* @pending */
}

static void launch_bad(CUstream on) {
    MUST(launch_with(store, on, FAR)); /* @bad */
}

static void fault_and_notice(CUstream on) {
    launch_bad(on);
    SHOW(cuStreamSynchronize(on));
}

PROGRAM(cleared_by_stream_wait) {
    open_gpu();
    launch_good(stream);
    MUST(cuStreamSynchronize(stream));
    fault_and_notice(stream);
}

PROGRAM(cleared_by_context_wait) {
    open_gpu();
    launch_good(side);
    launch_good(CU_STREAM_PER_THREAD);
    MUST(cuCtxSynchronize());
    fault_and_notice(stream);
}

PROGRAM(cleared_by_query) {
    open_gpu();
    launch_good(side);
    while (cuStreamQuery(side) == CUDA_ERROR_NOT_READY)
        ;
    fault_and_notice(stream);
}

PROGRAM(cleared_by_blocking_copy) {
    open_gpu();
    launch_good(stream);
    launch_pending(side);
    MUST(cuMemcpyDtoH(&word, buffer, sizeof word));
    fault_and_notice(stream);
}

static void wait_for_event(void) {
    MUST(cuEventSynchronize(event));
}

PROGRAM(cleared_by_event_on_another_thread) {
    open_gpu();
    launch_good(side);
    MUST(cuEventRecord(event, side));
    launch_pending(side);
    on_another_thread(wait_for_event);
    fault_and_notice(stream);
}

PROGRAM(cleared_through_a_dependency) {
    open_gpu();
    launch_good(side);
    MUST(cuEventRecord(event, side));
    MUST(cuStreamWaitEvent(stream, event, 0));
    MUST(cuStreamSynchronize(stream));
    fault_and_notice(stream);
}

PROGRAM(not_cleared_by_another_stream) {
    open_gpu();
    launch_pending(side);
    MUST(cuStreamSynchronize(stream));
    fault_and_notice(stream);
}

/* The new event may well have the old one's address. */
PROGRAM(not_cleared_by_an_unrecorded_event) {
    open_gpu();
    launch_pending(side);
    MUST(cuEventRecord(event, side));
    MUST(cuEventDestroy(event));
    MUST(cuEventCreate(&event, 0));
    MUST(cuEventSynchronize(event));
    fault_and_notice(stream);
}

PROGRAM(refused_launch_is_no_suspect) {
    open_gpu();
    SHOW(cuLaunchKernel(store, 1, 1, 1, 4096, 1, 1, 0, stream, (void *[]){&buffer}, NULL));
    fault_and_notice(stream);
}

PROGRAM(captured_launch_is_no_suspect) {
    open_gpu();
    MUST(cuStreamBeginCapture(side, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch_good(side);
    MUST(cuStreamEndCapture(side, &graph));
    fault_and_notice(stream);
}

PROGRAM(ended_contexts_launch_is_cleared_by_later_work) {
    open_gpu();
    create(&a);
    MUST(launch(load_kernel(), NULL)); /* @good */
    MUST(cuCtxDestroy(a));
    fault_and_notice(stream);
}

static void launch_and_leave(void) {
    hold_back(stream);
    launch_bad(stream);
}

PROGRAM(launched_by_a_thread_that_has_ended) {
    open_gpu();
    on_another_thread(launch_and_leave);
    on_another_thread(current);
    SHOW(cuStreamSynchronize(stream));
}

PROGRAM(launched_on_a_destroyed_stream) {
    open_gpu();
    hold_back(side);
    launch_bad(side);
    MUST(cuStreamDestroy(side));
    SHOW(cuCtxSynchronize());
}

PROGRAM(launched_in_a_context_that_is_no_longer_current) {
    open_gpu();
    launch_bad(side);
    MUST(cuCtxSetCurrent(NULL));
    SHOW(ctxsan_synchronize());
}

PROGRAM(launched_with_a_configuration) {
    open_gpu();
    CUdeviceptr far = FAR;
    CUlaunchConfig shape = {2, 3, 1, 4, 1, 5, .hStream = side};
    MUST(cuLaunchKernelEx(&shape, store, (void *[]){&far}, NULL)); /* @bad */
    SHOW(cuStreamSynchronize(side));
}

PROGRAM(launched_cooperatively_as_a_library_kernel) {
    open_gpu();
    CUdeviceptr far = FAR;
    CUkernel kernel;
    void *arguments[] = {&far};
    library_function("store");
    MUST(cuLibraryGetKernel(&kernel, kernel_library, "store"));
    CUfunction any = (CUfunction)kernel;
    MUST(cuLaunchCooperativeKernel(any, 1, 1, 1, 1, 1, 1, 0, side, arguments)); /* @bad */
    SHOW(cuStreamSynchronize(side));
}

PROGRAM(added_to_a_graph_whose_exec_is_gone) {
    open_gpu();
    CUdeviceptr far = FAR;
    CUgraphNode node;
    CUgraphExec exec;
    CUDA_KERNEL_NODE_PARAMS kernel = {store, 1, 1, 1, 1, 1, 1, .kernelParams = (void *[]){&far}};
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphAddKernelNode(&node, graph, NULL, 0, &kernel)); /* @bad */
    MUST(cuGraphInstantiate(&exec, graph, 0));
    MUST(cuGraphDestroy(graph));
    hold_back(stream);
    MUST(cuGraphLaunch(exec, stream)); /* @graph_launched */
    MUST(cuGraphExecDestroy(exec));
    SHOW(cuStreamSynchronize(stream));
}

PROGRAM(asynchronous_copy_faults) {
    open_gpu();
    CUdeviceptr reserved;
    MUST(cuMemAddressReserve(&reserved, 2 * MIB, 0, 0, 0));
    MUST(cuMemcpyDtoDAsync(reserved, buffer, BYTES, stream)); /* @bad */
    SHOW(cuStreamSynchronize(stream));
}

PROGRAM(many_calls_fail_after_one_fault) {
    open_gpu();
    fault_and_notice(stream);
    SHOW(cuMemFree(buffer));
    SHOW(cuStreamQuery(side));
    SHOW(cuCtxSynchronize());
}

PROGRAM(given_memory_of_an_ended_context) {
    open_gpu();
    create(&a);
    MUST(cuMemAlloc(&mem, 64 * MIB)); /* @lost */
    MUST(cuCtxDestroy(a));            /* @ended */
    hold_back(stream);
    launch_pending(stream);
    MUST(launch_with(store, stream, mem + 64)); /* @bad */
    SHOW(cuStreamSynchronize(stream));
}

PROGRAM(equal_launches_under_two_labels) {
    open_gpu();
    hold_back(side);
    for (volatile int i = 0; i < 4; i++) {
        ctxsan_label_push(i ? "later" : "first");
        MUST(launch_with(store, side, i ? buffer : FAR));
        ctxsan_label_pop();
    }
    SHOW(cuStreamSynchronize(side));
}

/* Each launch is of another function, and none is waited for. */
PROGRAM(more_launches_than_are_kept) {
    open_gpu();
    CUfunction bad = store;
    MUST(launch_with(bad, stream, FAR));
    for (int i = 0; i < 9000; i++)
        MUST(launch(load_kernel(), stream));
    SHOW(cuStreamSynchronize(stream));
}
