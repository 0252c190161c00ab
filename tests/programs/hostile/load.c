#include "tests/programs/hostile/load.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    MAX_THREADS = 64
};

static pthread_t threads[MAX_THREADS];
static int thread_count;
static atomic_bool stopping;
static void (*load_round)(void);

void plant_fault(void) {
    CUcontext context;
    MUST(cuCtxCreate(&context, NULL, 0, 0));
    MUST(cuCtxDestroy(context));
    SHOW(cuCtxDestroy(context)); /* @planted */
}

CUresult work_without_context(void) {
    CUdeviceptr memory;
    return cuMemAlloc(&memory, BYTES); /* @contextless */
}

void correct_round(void) {
    CUcontext own, shared, previous;
    CUstream queue;
    CUevent marker;
    MUST(cuCtxCreate(&own, NULL, 0, 0));
    MUST(cuStreamCreate(&queue, 0));
    MUST(cuEventCreate(&marker, 0));

    MUST(cuDevicePrimaryCtxRetain(&shared, 0));
    MUST(cuCtxPushCurrent(shared));
    MUST(cuEventRecord(marker, queue));
    MUST(cuCtxPopCurrent(&previous));
    MUST(cuDevicePrimaryCtxRelease(0));

    MUST(cuEventDestroy(marker));
    MUST(cuCtxSetCurrent(NULL));
    MUST(cuCtxDestroy(own));
}

static void *repeat_round(void *unused) {
    do
        load_round();
    while (!atomic_load_explicit(&stopping, memory_order_relaxed));
    return unused;
}

void load_start(int count, void (*round)(void)) {
    load_round = round;
    for (thread_count = 0; thread_count < count; thread_count++)
        MUST(pthread_create(&threads[thread_count], NULL, repeat_round, NULL));
}

void load_stop(void) {
    stopping = true;
    for (int i = 0; i < thread_count; i++)
        MUST(pthread_join(threads[i], NULL));
}

void run_on_thread(void *(*body)(void *), size_t stack_size) {
    pthread_t thread;
    pthread_attr_t attributes;
    MUST(pthread_attr_init(&attributes));
    MUST(pthread_attr_setstacksize(&attributes, stack_size));
    MUST(pthread_create(&thread, &attributes, body, NULL));
    MUST(pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
}
