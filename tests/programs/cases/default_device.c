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

static void on_new_thread(void *(*function)(void *), void *value) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, function, value));
    MUST(pthread_join(thread, NULL));
}

static void *work_on(void *device) {
    if (*(CUdevice *)device < 0)
        bind_default_device();
    else
        bind_primary(*(CUdevice *)device);
    upload_batch();
    return NULL;
}

SCENARIO(worker_asks_for_gpu_0) {
    work_on(&(CUdevice){1});
    on_new_thread(work_on, &(CUdevice){0});
}

/* As under DataParallel: the main thread has worked on every GPU, and its helpers choose none. */
SCENARIO(gpu_0_is_in_use_already) {
    work_on(&(CUdevice){-1});
    work_on(&(CUdevice){1});
    on_new_thread(loader, NULL);
}

SCENARIO(main_thread_has_visited_gpu_0) {
    bind_primary(0);
    work_on(&(CUdevice){1});
    on_new_thread(loader, NULL);
}

SCENARIO(main_thread_keeps_the_default) {
    on_new_thread(work_on, &(CUdevice){1});
    work_on(&(CUdevice){-1});
}

SCENARIO(one_thread_for_each_gpu) {
    on_new_thread(work_on, &(CUdevice){1});
    on_new_thread(work_on, &(CUdevice){-1});
}

static void *trainer(void *unused) {
    train_on_gpu_1(false);
    return unused;
}

SCENARIO(loader_of_a_trainer_thread) {
    on_new_thread(trainer, NULL);
}

#define NAMED static __attribute__((noinline))

/* The runtime's two ways of binding a primary. Only the function's name tells them apart. */
NAMED void __cudaBindPrimary(
    CUdevice device) { // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
    CUcontext context;
    MUST(cuCtxGetCurrent(&context));
    MUST(cuDevicePrimaryCtxRetain(&context, device));
    MUST(cuCtxSetCurrent(context));
}

NAMED void cudaSetDevice(CUdevice device) {
    __cudaBindPrimary(device);
}

NAMED void cudaMalloc(void) {
    __cudaBindPrimary(0);
}

static void *runtime_loader(void *chooses) {
    if (chooses)
        cudaSetDevice(0);
    else
        cudaMalloc(); /* @runtime_default */
    upload_batch();
    return NULL;
}

SCENARIO(runtime_thread_falls_to_gpu_0) {
    cudaSetDevice(1); /* @runtime_chose */
    upload_batch();
    on_new_thread(runtime_loader, NULL);
}

SCENARIO(runtime_thread_sets_gpu_0) {
    cudaSetDevice(1);
    upload_batch();
    on_new_thread(runtime_loader, "chooses");
}

NAMED void ExchangeDevice(CUdevice device) {
    cudaSetDevice(device);
}

/* As x.to("cuda:1") does, while another thread uses "cuda:0". */
SCENARIO(device_guard_chooses_nothing) {
    ExchangeDevice(1);
    upload_batch();
    on_new_thread(runtime_loader, NULL);
}
