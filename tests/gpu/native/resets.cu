/* What a reset or another context takes from a program that uses the runtime. A comment with @
 * marks a line to be reported. */
/* Links: -lcufft */
#include "check.h"

#include <cuda.h>
#include <cufft.h>

extern "C" int resetter_shut_down(void);

static const int LARGE_SHARED = 64 * 1024;
__constant__ int gain;

__global__ void store_gain(int *to) {
    *to = gain;
}

__global__ void attend(void) {}

static __attribute__((noinline)) float *make_scratch(void) {
    float *memory;
    MUST(cudaMalloc(&memory, 4096)); /* @scratch */
    return memory;
}

static __attribute__((noinline)) float *make_weights(void) {
    float *memory;
    MUST(cudaMalloc(&memory, 4096)); /* @weights */
    return memory;
}

static void weights_after_scratch(void) {
    for (int i = 0; i < 100; i++)
        make_scratch();
    float *weights = make_weights();
    MUST(cudaDeviceReset());            /* @weights-reset */
    SHOW(cudaMemset(weights, 0, 4096)); /* @weights-used */
}

static void filter(bool set_up) {
    int *output, value = 42;
    if (set_up)
        MUST(cudaMemcpyToSymbol(gain, &value, sizeof value)); /* @upload */
    MUST(cudaMalloc(&output, sizeof value));
    store_gain<<<1, 1>>>(output); /* @filter */
    MUST(cudaMemcpy(&value, output, sizeof value, cudaMemcpyDeviceToHost));
    SHOW(value);
}

static void attention(bool set_up) {
    const cudaFuncAttribute limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
    if (set_up)
        MUST(cudaFuncSetAttribute(attend, limit, LARGE_SHARED));
    attend<<<1, 1, LARGE_SHARED>>>();
    SHOW(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
}

static void constant_lost(void) {
    filter(true);
    MUST(cudaDeviceReset()); /* @constant-reset */
    filter(false);
}

/* The runtime sets it for the kernel, not for the context. */
static void limit_kept(void) {
    attention(true);
    MUST(cudaDeviceReset());
    attention(false);
}

static void set_up_again(void) {
    for (int job = 0; job < 3; job++) {
        filter(true);
        attention(true);
        MUST(resetter_shut_down());
    }
}

static void pinned_lost(void) {
    int *results;
    MUST(cudaMallocHost(&results, 1 << 22)); /* @pinned */
    MUST(resetter_shut_down());
    SHOW(*(volatile int *)results);
}

static void array_lost(void) {
    cudaArray_t array;
    float values[64] = {0};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    MUST(cudaMallocArray(&array, &format, 64, 1)); /* @array */
    MUST(cudaDeviceReset());                       /* @array-reset */
    SHOW(cudaMemcpy2DToArray(array, 0, 0, values, 256, 256, 1, cudaMemcpyHostToDevice));
}

static int transform(cufftHandle plan) {
    cufftComplex *signal;
    MUST(cudaMalloc(&signal, 1024 * sizeof *signal));
    int status = cufftExecC2C(plan, signal, signal, CUFFT_FORWARD); /* @transform */
    MUST(cudaFree(signal));
    return status;
}

/* cuFFT refuses to plan right after a reset, so the runtime makes the context again first. */
static cufftHandle plan_anew(void) {
    cufftHandle plan = 0;
    MUST(cudaFree(0));
    SHOW(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1));
    return plan;
}

static void plan_rounds(void) {
    for (int round = 0; round < 2; round++) {
        cufftHandle plan = plan_anew();
        SHOW(transform(plan));
        SHOW(cufftDestroy(plan));
        MUST(cudaDeviceReset());
    }
}

/* Plans that are made after other functions have died may get their addresses. */
static void plan_after_dead_functions(void) {
    for (int round = 0; round < 3; round++) {
        attention(true);
        MUST(cudaDeviceReset());
        SHOW(transform(plan_anew()));
    }
}

/* ctxsan asks about the plan's function at its first launch. */
static void plan_captured(void) {
    cufftHandle plan;
    cufftComplex *signal;
    cudaStream_t stream;
    cudaGraph_t graph;
    MUST(cudaMalloc(&signal, 1024 * sizeof *signal));
    MUST(cudaStreamCreate(&stream));
    MUST(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1));
    MUST(cufftSetStream(plan, stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(cufftExecC2C(plan, signal, signal, CUFFT_FORWARD));
    MUST(cudaMemcpyToSymbolAsync(gain, signal, sizeof(int), 0, cudaMemcpyDeviceToDevice, stream));
    MUST(cudaStreamEndCapture(stream, &graph));
}

static void plan_after_reset(void) {
    cufftHandle plan;
    MUST(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1)); /* @old-plan */
    SHOW(transform(plan));
    MUST(cudaDeviceReset()); /* @plan-reset */
    SHOW(transform(plan));
}

static void plan_switched(void) {
    CUcontext context, other;
    cufftHandle plan;
    MUST(cuInit(0));
    MUST(cuCtxCreate(&other, NULL, 0, 0));
    MUST(cuCtxCreate(&context, NULL, 0, 0));
    MUST(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1)); /* @plan */
    SHOW(transform(plan));
    MUST(cuCtxSetCurrent(other)); /* @plan-switch */
    SHOW(transform(plan));
    MUST(cuCtxSetCurrent(NULL));
    MUST(cuCtxDestroy(context));
    MUST(cuCtxDestroy(other));
}

int main(int, char **argv) {
    static const program programs[] = {PROGRAM(weights_after_scratch),
                                       PROGRAM(constant_lost),
                                       PROGRAM(limit_kept),
                                       PROGRAM(set_up_again),
                                       PROGRAM(pinned_lost),
                                       PROGRAM(array_lost),
                                       PROGRAM(plan_rounds),
                                       PROGRAM(plan_switched),
                                       PROGRAM(plan_captured),
                                       PROGRAM(plan_after_dead_functions),
                                       PROGRAM(plan_after_reset)};
    return run_named(programs, argv[1]);
}
