/* Times driver calls on request: reads the name of a work from stdin, prints nanoseconds a call.
 * compare.py keeps one of these running under each tool, and takes turns among them. */
#include "tests/bench/sampler.h"

#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST(call)                                                      \
    do {                                                                \
        CUresult result = (call);                                       \
        if (result != CUDA_SUCCESS) {                                   \
            fprintf(stderr, "%s failed with %d\n", #call, (int)result); \
            exit(1);                                                    \
        }                                                               \
    } while (0)

enum {
    CONTEXTS = 8,
    THREADS = 16,
    BATCH = 256,
    PROFILED_BATCHES = 2000,
    NANOSECONDS_EACH = 8000000
};

static CUcontext contexts[CONTEXTS];
static CUfunction kernels[CONTEXTS];
static CUstream streams[CONTEXTS];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Each work makes BATCH calls; `mask` says among how many contexts it alternates. */

static void push_pop(unsigned mask) {
    CUcontext popped;
    for (unsigned i = 0; i < BATCH; i++) {
        MUST(cuCtxPushCurrent(contexts[i & mask]));
        MUST(cuCtxPopCurrent(&popped));
    }
}

static void set(unsigned mask) {
    for (unsigned i = 1; i <= BATCH; i++)
        MUST(cuCtxSetCurrent(contexts[i & mask]));
}

static void get(unsigned mask) {
    CUcontext current;
    (void)mask;
    for (unsigned i = 0; i < BATCH; i++)
        MUST(cuCtxGetCurrent(&current));
}

static void launch(unsigned mask) {
    for (unsigned i = 1; i <= BATCH; i++) {
        if (mask)
            MUST(cuCtxSetCurrent(contexts[i & mask]));
        MUST(cuLaunchKernel(kernels[i & mask], 1, 1, 1, 1, 1, 1, 0, streams[i & mask], NULL, NULL));
    }
}

static void await_launches(unsigned mask) {
    for (unsigned i = 0; i <= mask; i++)
        MUST(cuStreamSynchronize(streams[i]));
}

static void event(unsigned mask) {
    CUevent made;
    (void)mask;
    for (unsigned i = 0; i < BATCH; i++) {
        MUST(cuEventCreate(&made, CU_EVENT_DISABLE_TIMING));
        MUST(cuEventDestroy(made));
    }
}

struct timing {
    void (*work)(unsigned mask);
    unsigned mask;
    pthread_barrier_t *start;
    double nanoseconds;
};

static void *time_work(void *argument) {
    struct timing *timing = argument;
    MUST(cuCtxSetCurrent(contexts[0]));
    timing->work(timing->mask);
    if (timing->work == launch)
        await_launches(timing->mask);
    pthread_barrier_wait(timing->start);
    double spent = 0, calls = 0;
    while (spent < NANOSECONDS_EACH) {
        double start = now();
        timing->work(timing->mask);
        spent += now() - start;
        calls += BATCH;
        /* A full queue would time the GPU instead of the call. */
        if (timing->work == launch)
            await_launches(timing->mask);
    }
    timing->nanoseconds = spent / calls;
    return NULL;
}

static double measure(void (*work)(unsigned), unsigned threads, unsigned mask) {
    pthread_barrier_t start;
    pthread_t handles[THREADS];
    struct timing timings[THREADS];
    pthread_barrier_init(&start, NULL, threads);
    for (unsigned i = 0; i < threads; i++)
        timings[i] = (struct timing){work, mask, &start, 0};
    for (unsigned i = 1; i < threads; i++)
        pthread_create(&handles[i], NULL, time_work, &timings[i]);
    time_work(&timings[0]);
    double sum = timings[0].nanoseconds;
    for (unsigned i = 1; i < threads; i++) {
        pthread_join(handles[i], NULL);
        sum += timings[i].nanoseconds;
    }
    pthread_barrier_destroy(&start);
    return sum / threads;
}

static double profile_launches(void) {
    sampler_start();
    for (int i = 0; i < PROFILED_BATCHES; i++) {
        sampler_pause(false);
        launch(0);
        sampler_pause(true);
        await_launches(0);
    }
    sampler_stop();
    return 0;
}

static void create(CUcontext *context) {
#if CUDA_VERSION >= 13000
    MUST(cuCtxCreate(context, NULL, 0, 0));
#else
    MUST(cuCtxCreate(context, 0, 0));
#endif
}

static void open_context(int index) {
    CUmodule module;
    create(&contexts[index]);
    MUST(cuModuleLoadData(&module, ".version 7.0\n.target sm_75\n.address_size 64\n"
                                   ".visible .entry nop(){ret;}\n"));
    MUST(cuModuleGetFunction(&kernels[index], module, "nop"));
    MUST(cuStreamCreate(&streams[index], CU_STREAM_NON_BLOCKING));
}

/* Destroys a context that owns things, so that there are dead handles to look out for, and
 * leaves idle contexts beside the working one. */
static double age(void) {
    CUcontext doomed;
    CUevent made;
    CUstream lost;
    CUdeviceptr memory;
    create(&doomed);
    for (int i = 0; i < 1000; i++)
        MUST(cuEventCreate(&made, 0));
    MUST(cuStreamCreate(&lost, 0));
    MUST(cuMemAlloc(&memory, 4096));
    MUST(cuCtxDestroy(doomed));
    for (int i = 1; i < CONTEXTS; i++) {
        open_context(i);
        MUST(cuCtxPopCurrent(&doomed));
    }
    return 0;
}

static double resident_kib(void) {
    char line[256];
    double kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (!strncmp(line, "VmRSS:", strlen("VmRSS:")))
            kib = strtod(line + strlen("VmRSS:"), NULL);
    if (status)
        fclose(status);
    return kib;
}

static void *visit(void *unused) {
    CUcontext popped;
    MUST(cuCtxPushCurrent(contexts[0]));
    MUST(cuCtxPopCurrent(&popped));
    return unused;
}

/* Ten million calls, and 100,000 short-lived threads. */
static double wear(void) {
    for (int i = 0; i < 10000000 / (5 * BATCH) + 1; i++) {
        push_pop(0);
        set(0);
        event(0);
    }
    for (int i = 0; i < 100000; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, visit, NULL) || pthread_join(thread, NULL))
            exit(1);
    }
    return resident_kib();
}

static double launch_ten_million(void) {
    for (int i = 0; i < 10000000 / BATCH + 1; i++)
        launch(0);
    await_launches(0);
    return resident_kib();
}

static double answer(char *request) {
    static const struct {
        const char *name;
        void (*work)(unsigned);
    } works[] = {
        {"push-pop", push_pop}, {"set", set}, {"get", get}, {"launch", launch}, {"event", event}};
    unsigned threads = strstr(request, " threads") ? THREADS : 1;
    unsigned mask = strstr(request, " alternating") ? CONTEXTS - 1 : 0;
    request[strcspn(request, " \n")] = '\0';
    for (size_t i = 0; i < sizeof works / sizeof *works; i++)
        if (!strcmp(request, works[i].name))
            return measure(works[i].work, threads, mask);
    if (!strcmp(request, "profile"))
        return profile_launches();
    if (!strcmp(request, "flood"))
        return launch_ten_million();
    return !strcmp(request, "age") ? age() : !strcmp(request, "wear") ? wear() : resident_kib();
}

int main(void) {
    MUST(cuInit(0));
    open_context(0);
    for (char request[64]; fgets(request, sizeof request, stdin); fflush(stdout))
        printf("= %.3f\n", answer(request));
    for (int i = 0; i < CONTEXTS && contexts[i]; i++)
        MUST(cuCtxDestroy(contexts[i]));
    return 0;
}
