/* Programs of the CUDA runtime, right and wrong. A comment with @ marks a line to be reported. */
#include "check.h"

#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

extern "C" int resetter_shut_down(void);
extern "C" int resetter_use_device(void);

__global__ void fill(int *values, int value) {
    values[threadIdx.x] = value;
}

static int compute(int value) {
    int *values, last = 0;
    MUST(cudaMalloc(&values, 32 * sizeof *values));
    fill<<<1, 32>>>(values, value);
    MUST(cudaMemcpy(&last, values + 31, sizeof last, cudaMemcpyDeviceToHost));
    MUST(cudaFree(values));
    return last;
}

static void threads_and_reset(void) {
    for (int round = 0; round < 2; round++) {
        int first, second;
        std::thread one([&] { first = compute(1); }), two([&] { second = compute(2); });
        one.join();
        two.join();
        printf("%d %d %d\n", first, second, compute(3));
        MUST(cudaDeviceReset());
    }
}

#define FIRST(call) std::thread([&] { SHOW(call); }).join()

/* The runtime tries some calls before it has bound or revived a context, and retries them. */
static void first_calls(void) {
    void *memory, *pooled;
    cudaEvent_t event;
    cudaStream_t stream;
    cudaMemPool_t pool;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    MUST(cudaMalloc(&memory, 64));
    FIRST(cudaMallocAsync(&pooled, 64, 0));
    FIRST(cudaFreeAsync(pooled, 0));
    FIRST(cudaDeviceGetDefaultMemPool(&pool, 0));
    FIRST(cudaMallocFromPoolAsync(&pooled, 64, pool, 0));
    FIRST(cudaEventCreate(&event));
    FIRST(cudaEventRecord(event, 0));
    FIRST(cudaEventSynchronize(event));
    FIRST(cudaStreamCreate(&stream));
    FIRST(cudaMemsetAsync(memory, 0, 64, stream));
    FIRST(cudaGraphCreate(&graph, 0));
    FIRST(cudaGraphInstantiate(&exec, graph, 0));
    FIRST(cudaGraphLaunch(exec, 0));
    FIRST(cudaDeviceSynchronize());
    MUST(cudaDeviceReset());
    SHOW(cudaMallocAsync(&pooled, 64, 0));
    SHOW(compute(4));
}

/* Reading a stream's CUPTI ID must not break a capture that forbids most calls. */
static void capture(void) {
    int *values, last = 0;
    cudaStream_t stream, other;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    MUST(cudaMalloc(&values, 32 * sizeof *values));
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    fill<<<1, 32, 0, stream>>>(values, 7);
    MUST(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    FIRST(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&exec, graph, 0));
    MUST(cudaGraphLaunch(exec, stream));
    MUST(cudaMemcpy(&last, values, sizeof last, cudaMemcpyDeviceToHost));
    printf("%d\n", last);
}

static void copy_after_reset(void) {
    char *memory, text[8] = "text";
    MUST(cudaMalloc(&memory, 4096)); /* @allocation */
    MUST(resetter_shut_down());
    SHOW(cudaMemcpy(memory + 64, text, sizeof text, cudaMemcpyHostToDevice)); /* @copy */
}

static void graph_after_reset(void) {
    int *values, value = 1;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t exec;
    MUST(cudaMalloc(&values, 32 * sizeof *values));
    void *arguments[] = {&values, &value};
    cudaKernelNodeParams kernel = {(void *)fill, dim3(1), dim3(32), 0, arguments, NULL};
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddKernelNode(&node, graph, NULL, 0, &kernel));
    MUST(cudaGraphInstantiate(&exec, graph, 0));
    MUST(cudaDeviceReset()); /* @graph-reset */
    SHOW(cudaGraphExecKernelNodeSetParams(exec, node, &kernel));
}

static void stream_after_reset(void) {
    cudaStream_t stream;
    MUST(cudaStreamCreate(&stream)); /* @stream */
    MUST(resetter_shut_down());
    SHOW(cudaStreamSynchronize(stream));
}

static void clobbered(void) {
    CUcontext own;
    CUdeviceptr memory;
    MUST(cuInit(0));
    MUST(cuCtxCreate(&own, NULL, 0, 0));
    MUST(resetter_use_device());
    SHOW(cuMemAlloc(&memory, 64));
    MUST(cuCtxDestroy(own));
}

static void forked(void) {
    void *memory;
    MUST(cudaMalloc(&memory, 64)); /* @initialised */
    if (!fork()) {
        SHOW(cudaMalloc(&memory, 64)); /* @child */
        _exit(0);
    }
    wait(NULL);
}

static void memory_of_a_context(void) {
    CUcontext first, second;
    size_t before, after, total;
    MUST(cuInit(0));
    MUST(cuCtxCreate(&first, NULL, 0, 0));
    MUST(cuMemGetInfo(&before, &total));
    MUST(cuCtxCreate(&second, NULL, 0, 0));
    MUST(cuMemGetInfo(&after, &total));
    printf("%zu\n", before - after);
    MUST(cuCtxDestroy(second));
    MUST(cuCtxDestroy(first));
}

/* One fault in driver calls and one in runtime calls, for runs beside other tools. Neither is a
 * dead pointer, since a tool's own allocation may take its address. */
static void planted(void) {
    CUcontext leaked;
    CUdeviceptr memory;
    SHOW(compute(5));
    MUST(cuCtxCreate(&leaked, NULL, 0, 0)); /* @planted-leak */
    MUST(resetter_use_device());
    SHOW(cuMemAlloc(&memory, 64));
}

int main(int, char **argv) {
    static const program programs[] = {
        PROGRAM(threads_and_reset), PROGRAM(first_calls),
        PROGRAM(capture),           PROGRAM(copy_after_reset),
        PROGRAM(graph_after_reset), PROGRAM(stream_after_reset),
        PROGRAM(clobbered),         PROGRAM(forked),
        PROGRAM(planted),           PROGRAM(memory_of_a_context),
    };
    return run_named(programs, argv[1]);
}
