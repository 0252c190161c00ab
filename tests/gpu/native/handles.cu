/* cuBLAS and cuDNN handles, and their contexts. A comment with @ marks a line to be reported. */
/* Links: -lcublas -lcudnn */
#include "check.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cudnn.h>

static int norm(cublasHandle_t handle) {
    float *values, length = 0;
    MUST(cudaMalloc(&values, 4 * sizeof *values));
    MUST(cudaMemset(values, 0, 4 * sizeof *values));
    int status = cublasSnrm2(handle, 4, values, 1, &length);
    cudaFree(values);
    return status;
}

static CUcontext create(void) {
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuCtxCreate(&context, NULL, 0, 0));
    return context;
}

static void cublas_rounds(void) {
    for (int round = 0; round < 3; round++) {
        cublasHandle_t handle;
        MUST(cublasCreate(&handle));
        SHOW(norm(handle));
        MUST(cublasDestroy(handle));
        MUST(cudaDeviceReset());
    }
}

static void cublas_destroyed(void) {
    cublasHandle_t earlier, handle;
    CUcontext next = create(), context = create();
    MUST(cublasCreate(&earlier));
    MUST(cublasDestroy(earlier));
    MUST(cublasCreate(&handle)); /* @cublas-handle */
    MUST(cuCtxDestroy(context)); /* @cublas-destroy */
    SHOW(norm(handle));
    MUST(cuCtxDestroy(next));
}

static void cublas_switched(void) {
    cublasHandle_t handle;
    CUcontext other = create(), context = create();
    MUST(cublasCreate(&handle));  /* @switched-handle */
    MUST(cuCtxSetCurrent(other)); /* @switch */
    SHOW(norm(handle));
    MUST(cuCtxSetCurrent(NULL));
    MUST(cuCtxDestroy(context));
    MUST(cuCtxDestroy(other));
}

static void cudnn_destroyed(void) {
    cudnnHandle_t handle;
    CUcontext next = create(), context = create();
    MUST(cudnnCreate(&handle));  /* @cudnn-handle */
    MUST(cuCtxDestroy(context)); /* @cudnn-destroy */
    SHOW(cudnnDestroy(handle));
    MUST(cuCtxDestroy(next));
}

int main(int, char **argv) {
    static const program programs[] = {PROGRAM(cublas_rounds), PROGRAM(cublas_destroyed),
                                       PROGRAM(cublas_switched), PROGRAM(cudnn_destroyed)};
    return run_named(programs, argv[1]);
}
