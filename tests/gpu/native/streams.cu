/* Captures and host functions through the runtime. */
#include "tests/gpu/native/check.h"

#include <cuda_runtime.h>

static cudaStream_t stream;
static int *values;

__global__ void add_one(int *value) {
    ++*value;
}

static void set_up(void) {
    MUST(cudaStreamCreate(&stream));
    MUST(cudaMalloc(&values, 4096));
    add_one<<<1, 1, 0, stream>>>(values);
    MUST(cudaDeviceSynchronize());
}

static void capture_around(cudaStream_t on, void (*step)(void)) {
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(on, cudaStreamCaptureModeGlobal)); /* @began */
    add_one<<<1, 1, 0, on>>>(values);
    step();
    SHOW(cudaStreamEndCapture(on, &graph)); /* @noticed */
}

static void drop_scratch(void) {
    cudaFree(values); /* @freed */
}

static void free_in_capture(void) {
    set_up();
    capture_around(stream, drop_scratch);
}

static void launch_without_stream(void) {
    add_one<<<1, 1>>>(values); /* @legacy */
}

static void legacy_launch_in_capture(void) {
    set_up();
    capture_around(cudaStreamPerThread, launch_without_stream);
}

static void free_when_done(void *memory) {
    SHOW(cudaFree(memory)); /* @called */
}

static void free_in_host_function(void) {
    set_up();
    MUST(cudaLaunchHostFunc(stream, free_when_done, values)); /* @queued */
    MUST(cudaStreamSynchronize(stream));
}

static void free_in_stream_callback(void) {
    auto callback = [](cudaStream_t, cudaError_t, void *memory) { free_when_done(memory); };
    set_up();
    MUST(cudaStreamAddCallback(stream, callback, values, 0)); /* @added */
    MUST(cudaStreamSynchronize(stream));
}

static void count_call(void *count) {
    ++*(int *)count;
}

/* A host node is read back, cloned and updated as if ctxsan were not there. */
static void host_nodes(void) {
    int count = 0;
    cudaGraph_t graph, clone;
    cudaGraphExec_t exec;
    cudaGraphNode_t node;
    cudaGraphExecUpdateResultInfo info;
    cudaHostNodeParams given = {count_call, &count}, got;
    set_up();
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddHostNode(&node, graph, NULL, 0, &given));
    MUST(cudaGraphHostNodeGetParams(node, &got));
    SHOW(got.fn == count_call && got.userData == &count);
    MUST(cudaGraphInstantiate(&exec, graph, 0));
    MUST(cudaGraphLaunch(exec, stream));
    MUST(cudaGraphHostNodeSetParams(node, &given));
    MUST(cudaGraphClone(&clone, graph));
    SHOW(cudaGraphExecUpdate(exec, clone, &info));
    MUST(cudaGraphLaunch(exec, stream));
    MUST(cudaStreamSynchronize(stream));
    SHOW(count);
}

int main(int, char **argv) {
    static const program programs[] = {
        PROGRAM(free_in_capture),
        PROGRAM(legacy_launch_in_capture),
        PROGRAM(free_in_host_function),
        PROGRAM(free_in_stream_callback),
        PROGRAM(host_nodes),
    };
    return run_named(programs, argv[1]);
}
