/* Hot calls of a healthy program that has many handles and has ended a context. With liblocks.so
 * preloaded, prints how often each kind takes the shim's lock once it is warm. */
#include "tests/programs/common/kernels.h"

#include <dlfcn.h>

enum {
    CONTEXTS = 8,
    STREAMS = 12,
    LASTING_EVENTS = 5000,
    ROUNDS = 10
};

static struct {
    CUcontext context;
    CUstream streams[STREAMS];
    CUfunction function;
    CUevent event;
    CUdeviceptr memory;
} all[CONTEXTS], *now;

static void launches(CUstream on) {
    MUST(launch_with(now->function, on, now->memory));
    MUST(launch_with(now->function, NULL, now->memory));
}

static void copies(CUstream on) {
    MUST(cuMemcpyHtoDAsync(now->memory, &word, sizeof word, on));
}

static void records(CUstream on) {
    MUST(cuEventRecord(now->event, on));
}

static void events(CUstream on) {
    (void)on;
    MUST(cuEventCreate(&event, 0));
    MUST(cuEventDestroy(event));
}

static void attributes(CUstream on) {
    (void)on;
    MUST(cuFuncSetAttribute(library_function("store"),
                            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1024));
}

static void allocations(CUstream on) {
    (void)on;
    MUST(cuMemAlloc(&mem, BYTES));
    MUST(cuMemFree(mem));
}

static void measure(const char *name, void (*step)(CUstream)) {
    long *locks = dlsym(RTLD_DEFAULT, "locks_of_shim");
    int *counting = dlsym(RTLD_DEFAULT, "counting_locks");
    MUST(!locks || !counting);
    for (int round = -3; round < ROUNDS; round++) {
        if (round == 0)
            *locks = 0, *counting = 1;
        for (int i = 0; i < CONTEXTS * STREAMS; i++) {
            now = &all[i % CONTEXTS];
            MUST(cuCtxSetCurrent(now->context));
            step(now->streams[i / CONTEXTS]);
        }
    }
    *counting = 0;
    /* A few handles may hash alike, which differs from run to run. */
    printf("%s: %s\n", name, *locks < ROUNDS * CONTEXTS * STREAMS / 4 ? "free" : "locked");
}

SCENARIO(hot_calls_among_many_handles) {
    create_floating(&b); /* it stays idle */
    for (now = all; now < all + CONTEXTS; now++) {
        create(&now->context);
        now->function = library_function("store");
        MUST(cuEventCreate(&now->event, 0));
        MUST(cuMemAlloc(&now->memory, BYTES));
        for (int i = 0; i < STREAMS; i++)
            MUST(cuStreamCreate(&now->streams[i], 0));
        MUST(cuCtxPopCurrent(&popped));
    }
    create(&a);
    MUST(cuMemAlloc(&mem, BYTES));
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuCtxDestroy(a));
    MUST(cuCtxSetCurrent(all->context));
    for (int i = 0; i < LASTING_EVENTS; i++)
        MUST(cuEventCreate(&event, 0));

    measure("launches", launches);
    measure("copies", copies);
    measure("records", records);
    measure("events", events);
    measure("attributes", attributes);
    measure("allocations", allocations);
    MUST(cuCtxSetCurrent(NULL));
    for (int i = 0; i < CONTEXTS; i++)
        MUST(cuCtxDestroy(all[i].context));
    MUST(cuCtxDestroy(b));
}
