/* Faults of programs that use the runtime. */
#include "tests/gpu/native/check.h"

#include <cuda_runtime.h>

__global__ void fill(float *values) {
    values[threadIdx.x] = 1; /* @fill */
}

static void pointer_from_before_reset() {
    float *values;
    MUST(cudaMalloc(&values, 1 << 20)); /* @allocated */
    MUST(cudaDeviceReset());            /* @reset */
    fill<<<1, 32>>>(values);            /* @launched */
    SHOW(cudaDeviceSynchronize());
}

static void refused_shape() {
    fill<<<1, 4096>>>(nullptr); /* @refused */
    MUST(cudaGetLastError());
}

int main(int, char **argv) {
    static const program programs[] = {PROGRAM(pointer_from_before_reset), PROGRAM(refused_shape)};
    return run_named(programs, argv[1]);
}
