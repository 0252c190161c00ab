/* A library whose constructor, under the loader's lock, waits for a thread that makes the process's
 * first context and then a fault. */
#include "tests/programs/common/cuda13.h"
#include "tests/programs/common/program.h"

#include <pthread.h>

static void *work(void *unused) {
    CUcontext kept, ended;
    MUST(cuCtxCreate(&kept, NULL, 0, 0));
    CUevent event;
    CUstream stream;
    MUST(cuEventCreate(&event, 0));
    MUST(cuCtxCreate(&ended, NULL, 0, 0));
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuEventRecord(event, stream) != CUDA_ERROR_INVALID_HANDLE);
    MUST(cuCtxDestroy(ended));
    MUST(cuCtxDestroy(kept));
    return unused;
}

__attribute__((constructor)) static void load(void) {
    pthread_t thread;
    MUST(cuInit(0));
    MUST(pthread_create(&thread, NULL, work, NULL));
    MUST(pthread_join(thread, NULL));
}
