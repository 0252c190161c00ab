// The program whose core dumps are the samples beside it. Usage: faults CASE
#include <assert.h>
#include <cuda.h>
#include <stdio.h>
#include <string.h>

__device__ __forceinline__ void put(float *row, long column) {
    row[column] = 1;
}

__global__ void scatter(float *table, long index, int step) {
    if (blockIdx.x == 2 && threadIdx.x == 5)
        put(table + step, index);
}

__device__ __noinline__ float look_up(const float *table, int token) {
    assert(token < 64);
    return table[token];
}

__global__ void embed(float *table, int token) {
    table[0] = look_up(table, threadIdx.x == 1 ? token : 0);
}

__global__ void wait_for_peer(int step, int late) {
    if (step == late)
        __trap();
}

__global__ void fill(float4 *view) {
    *view = make_float4(1, 2, 3, 4);
}

__global__ void everywhere(float *table, long stride) {
    table[stride * (1 + threadIdx.x)] = 1;
}

static cudaGraphExec_t record(cudaStream_t stream, int late) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int step = 1; step <= 5; step++)
        wait_for_peer<<<1, 1, 0, stream>>>(step, late);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
    return ready;
}

int main(int, char **argv) {
    auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
    const long far = 1L << 40;
    static float host[1024];
    float *table;
    cudaStream_t first, second;
    cudaMalloc(&table, 1 << 20);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    for (int step = 0; step < 3; step++)
        scatter<<<4, 8, 0, first>>>(table, 0, step);

    if (is("address")) {
        for (int step = 3; step < 41; step++)
            scatter<<<4, 8, 0, first>>>(table, step == 20 ? far : 0, step);
    } else if (is("assert")) {
        embed<<<1, 2, 0, first>>>(table, 99);
    } else if (is("graph")) {
        cudaGraphLaunch(record(first, 0), first);
        cudaGraphLaunch(record(first, 3), first);
    } else if (is("misaligned")) {
        fill<<<1, 1, 0, second>>>((float4 *)(table + 1));
    } else if (is("wide")) {
        everywhere<<<4096, 256, 0, first>>>(table, far);
    } else if (is("copies")) {
        for (int i = 0; i < 10; i++)
            cudaMemsetAsync(table, 0, 4096, first);
        for (int i = 0; i < 100; i++)
            cudaMemcpyAsync(table, table + 4096, 4096, cudaMemcpyDeviceToDevice, first);
        for (int i = 0; i < 1000; i++)
            cudaMemcpyAsync(table, host, 4096, cudaMemcpyHostToDevice, first);
        scatter<<<4, 8, 0, second>>>(table, far, 0);
    } else if (is("replays")) {
        cudaGraphExec_t ready = record(first, 0);
        for (int i = 0; i < 100; i++)
            cudaGraphLaunch(ready, first);
        scatter<<<4, 8, 0, first>>>(table, far, 0);
    } else if (is("contexts")) {
        CUcontext other;
        cuCtxCreate(&other, NULL, 0, 0);
        cudaMalloc(&table, 1 << 20);
        for (int step = 0; step < 11; step++)
            scatter<<<4, 8>>>(table, step == 10 ? far : 0, step);
        printf("context %p\n", (void *)other);
    }
    printf("table %p, result %d\n", (void *)table, cudaDeviceSynchronize());
}
