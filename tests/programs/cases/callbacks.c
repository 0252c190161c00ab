/* CUDA called from a function that the driver calls. */
#include "tests/programs/common/kernels.h"

#include <semaphore.h>

static void free_when_done(void *unused) {
    (void)unused;
    SHOW(cuMemFree(workspace)); /* @free_when_done */
}

/* A host function freed a temporary buffer once the kernel that used it had finished. */
PROGRAM(free_in_host_function) {
    open_gpu();
    MUST(cuMemAlloc(&workspace, 4 * MIB));
    MUST(launch_with(store, stream, workspace));
    MUST(cuLaunchHostFunc(stream, free_when_done, NULL)); /* @queued */
    SHOW(cuStreamSynchronize(stream));
}

static void end_the_primary(void *reset) {
    SHOW(reset ? cuDevicePrimaryCtxReset(0) : cuDevicePrimaryCtxRelease(0)); /* @ending */
}

PROGRAM(release_and_reset_in_host_function) {
    open_gpu();
    MUST(cuLaunchHostFunc(stream, end_the_primary, NULL));
    MUST(cuLaunchHostFunc(stream, end_the_primary, &word));
    SHOW(cuStreamSynchronize(stream));
}

static void mark_done(void *done) {
    *(bool *)done = true;
}

/* The host function only marks the buffer, and the program's own thread frees it. */
PROGRAM(ok_host_function_defers_free) {
    bool done = false;
    open_gpu();
    MUST(cuMemAlloc(&workspace, 4 * MIB));
    MUST(launch_with(store, stream, workspace));
    MUST(cuLaunchHostFunc(stream, mark_done, &done));
    SHOW(cuStreamSynchronize(stream));
    if (done)
        SHOW(cuMemFree(workspace));
}

static void launch_next(CUstream on, CUresult status, void *data) {
    SHOW(on == stream && status == CUDA_SUCCESS && data == &word);
    SHOW(launch_with(store, on, buffer)); /* @launch_next */
}

PROGRAM(launch_in_stream_callback) {
    open_gpu();
    MUST(cuStreamAddCallback(stream, launch_next, &word, 0)); /* @queued */
    SHOW(cuStreamSynchronize(stream));
}

/* Every call of the runtime begins so. */
static void ask_for_context(void *unused) {
    (void)unused;
    SHOW(cuCtxGetCurrent(&popped)); /* @ask_for_context */
}

PROGRAM(query_in_host_function) {
    open_gpu();
    MUST(cuCtxGetCurrent(&popped));
    MUST(cuLaunchHostFunc(stream, ask_for_context, NULL)); /* @queued */
    SHOW(cuStreamSynchronize(stream));
}

static void free_if_given(void *memory) {
    if (memory)
        SHOW(cuMemFree((CUdeviceptr)memory)); /* @free_if_given */
}

/* The queueing that is to blame is neither the first nor the latest. */
PROGRAM(one_function_queued_from_two_places) {
    open_gpu();
    hold_back(stream);
    for (int i = 0; i < 3; i++) {
        MUST(cuLaunchHostFunc(stream, free_if_given, NULL));
        if (i == 1)
            MUST(cuLaunchHostFunc(stream, free_if_given, (void *)buffer)); /* @queued */
    }
    SHOW(cuStreamSynchronize(stream));
}

static void run_graph_twice(void) {
    CUgraphExec exec;
    MUST(cuGraphInstantiate(&exec, graph, 0));
    for (int i = 0; i < 2; i++) {
        MUST(cuGraphLaunch(exec, stream));
        SHOW(cuStreamSynchronize(stream));
    }
}

PROGRAM(free_in_captured_host_function) {
    open_gpu();
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(cuLaunchHostFunc(stream, free_if_given, (void *)buffer)); /* @queued */
    MUST(cuStreamEndCapture(stream, &graph));
    run_graph_twice();
}

PROGRAM(free_in_host_node) {
    CUgraphNode node;
    CUDA_HOST_NODE_PARAMS given, got;
    open_gpu();
    given = (CUDA_HOST_NODE_PARAMS){free_if_given, (void *)buffer};
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphAddHostNode(&node, graph, NULL, 0, &given)); /* @queued */
    MUST(cuGraphHostNodeGetParams(node, &got));
    SHOW(given.fn == free_if_given && got.fn == free_if_given && got.userData == given.userData);
    run_graph_twice();
}

PROGRAM(free_in_host_node_set_later) {
    static const CUDA_HOST_NODE_PARAMS harmless = {free_if_given, NULL};
    CUgraphNode node;
    open_gpu();
    CUDA_HOST_NODE_PARAMS freeing = {free_if_given, (void *)buffer};
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphAddHostNode(&node, graph, NULL, 0, &harmless));
    MUST(cuGraphHostNodeSetParams(node, &freeing)); /* @queued */
    run_graph_twice();
}

PROGRAM(free_in_node_of_any_type) {
    CUgraphNode node;
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_HOST};
    open_gpu();
    parameters.host.fn = free_if_given;
    parameters.host.userData = (void *)buffer;
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphAddNode_v2(&node, graph, NULL, NULL, 0, &parameters)); /* @queued */
    run_graph_twice();
}

static sem_t destroyed;

static void free_and_tell(void *memory) {
    free_if_given(memory);
    sem_post(&destroyed);
}

PROGRAM(free_in_user_object_destructor) {
    CUuserObject object;
    const unsigned flags = CU_USER_OBJECT_NO_DESTRUCTOR_SYNC;
    open_gpu();
    sem_init(&destroyed, 0, 0);
    MUST(cuUserObjectCreate(&object, (void *)buffer, free_and_tell, 1, flags)); /* @queued */
    MUST(cuUserObjectRelease(object, 1));
    sem_wait(&destroyed);
}

static void count_call(void *count) {
    ++*(unsigned *)count;
}

/* Each path down is another stack. */
static __attribute__((noinline)) void queue_from_every_path(int depth) {
    if (depth == 0) {
        MUST(cuLaunchHostFunc(stream, count_call, &word));
        return;
    }
    queue_from_every_path(depth - 1);
    queue_from_every_path(depth - 1);
    __asm__ volatile(""); /* no tail call */
}

PROGRAM(free_after_queueing_from_many_places) {
    open_gpu();
    queue_from_every_path(11);
    MUST(cuLaunchHostFunc(stream, free_if_given, (void *)buffer));
    SHOW(cuStreamSynchronize(stream));
    SHOW(word);
}

/* The same result, outside any host function. */
PROGRAM(ok_refused_beside_host_function) {
    open_gpu();
    create_green();
    MUST(cuLaunchHostFunc(stream, count_call, &word));
    MUST(cuStreamSynchronize(stream));
    SHOW(cuDevicePrimaryCtxReset(0));
    MUST(cuGreenCtxDestroy(green));
}

static void poll_event(void *unused) {
    (void)unused;
    SHOW(cuEventQuery(event));
}

/* The driver lets a few calls through. */
PROGRAM(ok_allowed_in_host_function) {
    open_gpu();
    MUST(cuLaunchHostFunc(stream, poll_event, NULL));
    SHOW(cuStreamSynchronize(stream));
}
