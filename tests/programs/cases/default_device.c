/* A thread works on the wrong GPU; these need two GPUs. */
#include "tests/programs/common/kernels.h"

#include <pthread.h>

/* As the runtime does on a thread that has chosen no device. */
static void bind_default_device(void) {
    CUcontext context;
    MUST(cuCtxGetCurrent(&context));
    if (context)
        return;
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context)); /* @bind_default_device */
}

static void upload_batch(void) {
    CUdeviceptr batch;
    CUdevice device;
    MUST(cuMemAlloc(&batch, MIB));
    SHOW(cuMemcpyHtoD(batch, &word, sizeof word));
    MUST(cuMemFree(batch));
    MUST(cuCtxGetDevice(&device));
    SHOW(device);
}

static void *loader(void *context) {
    if (context)
        MUST(cuCtxSetCurrent(context));
    bind_default_device();
    upload_batch();
    return NULL;
}

static void train_on_gpu_1(bool tell_loader) {
    pthread_t thread;
    bind_primary(1);
    upload_batch();
    MUST(pthread_create(&thread, NULL, loader, tell_loader ? primary : NULL));
    MUST(pthread_join(thread, NULL));
    upload_batch();
}

/* The main thread chose GPU 1. Its loader thread chose none, and uploaded to GPU 0. */
PROGRAM(loader_thread_falls_to_gpu_0) {
    train_on_gpu_1(false);
}

/* The loader thread is given the main thread's context. */
PROGRAM(ok_loader_thread_given_device) {
    train_on_gpu_1(true);
}
