/* Times calls of the CUDA runtime from deep in a stack, as frameworks make them, where checking the
 * stack costs most. It answers requests as calls.c does. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST(call)                                                      \
    do {                                                                \
        cudaError_t result = (call);                                    \
        if (result != cudaSuccess) {                                    \
            fprintf(stderr, "%s failed with %d\n", #call, (int)result); \
            exit(1);                                                    \
        }                                                               \
    } while (0)

enum {
    DEPTH = 30,
    BATCH = 256,
    BYTES = 256,
    NANOSECONDS_EACH = 8000000
};

static cudaStream_t stream;
static cudaEvent_t event;
static char *buffer;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void record(void) {
    MUST(cudaEventRecord(event, stream));
}

static void allocate_and_free(void) {
    void *memory;
    MUST(cudaMallocAsync(&memory, BYTES, stream));
    MUST(cudaFreeAsync(memory, stream));
}

static void copy(void) {
    MUST(cudaMemcpyAsync(buffer, buffer + BYTES, BYTES, cudaMemcpyDeviceToDevice, stream));
}

static double measure(void (*work)(void)) {
    double spent = 0, calls = 0;
    for (int batch = 0; spent < NANOSECONDS_EACH; batch++) {
        work(); /* a pool takes its memory back from the driver after each wait */
        double start = now();
        for (int i = 0; i < BATCH; i++)
            work();
        spent += batch ? now() - start : 0;
        calls += batch ? BATCH : 0;
        MUST(cudaStreamSynchronize(stream));
    }
    return spent / calls;
}

// NOLINTNEXTLINE(misc-no-recursion): that is its purpose
static __attribute__((noinline)) double from_depth(int depth, void (*work)(void)) {
    volatile double nanoseconds = depth ? from_depth(depth - 1, work) : measure(work);
    return nanoseconds;
}

int main(void) {
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    MUST(cudaMalloc((void **)&buffer, 2UL * BYTES));
    for (char request[64]; fgets(request, sizeof request, stdin); fflush(stdout))
        printf("= %.3f\n", from_depth(DEPTH, strstr(request, "event")  ? record
                                             : strstr(request, "pool") ? allocate_and_free
                                                                       : copy));
    return 0;
}
