/* Programs that print their resident memory in KiB, at the start and after each long stretch. */
#include "tests/programs/hostile/load.h"

#include <pthread.h>
#include <unistd.h>

static long resident_kib(void) {
    char text[128];
    char *resident;
    FILE *statm = fopen("/proc/self/statm", "r");
    MUST(!statm || !fgets(text, sizeof text, statm));
    fclose(statm);
    strtol(text, &resident, 10);
    return strtol(resident, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

static void make_calls(CUfunction function, long count) {
    enum {
        CALLS_PER_ROUND = 8
    };
    for (long i = 0; i < count; i += CALLS_PER_ROUND) {
        MUST(cuCtxPushCurrent(b));
        MUST(cuCtxSetCurrent(a));
        MUST(cuCtxGetCurrent(&popped));
        MUST(launch(function, NULL));
        MUST(cuEventCreate(&event, 0));
        MUST(cuEventDestroy(event));
        MUST(cuCtxSetCurrent(b));
        MUST(cuCtxPopCurrent(&popped));
    }
}

static void *bind_once(void *unused) {
    MUST(cuCtxSetCurrent(a));
    return unused;
}

/* In batches, since waiting for each thread alone is slow on a busy machine. */
static void run_threads(long count, void *(*body)(void *)) {
    enum {
        BATCH = 10
    };
    pthread_t threads[BATCH];
    pthread_attr_t attributes;
    MUST(pthread_attr_init(&attributes));
    MUST(pthread_attr_setstacksize(&attributes, 256 << 10));
    for (long started = 0; started < count; started += BATCH) {
        for (int i = 0; i < BATCH; i++)
            MUST(pthread_create(&threads[i], &attributes, body, NULL));
        for (int i = 0; i < BATCH; i++)
            MUST(pthread_join(threads[i], NULL));
    }
    pthread_attr_destroy(&attributes);
}

SCENARIO(footprint) {
    create_floating(&b);
    create(&a);
    CUfunction function = load_kernel();

    make_calls(function, 10000);
    run_threads(100, bind_once);
    resident_kib(); /* measuring touches pages too */
    long warm = resident_kib();
    make_calls(function, 10000000);
    long after_calls = resident_kib();
    run_threads(100000, bind_once);
    long after_threads = resident_kib();
    printf("%ld %ld %ld\n", warm, after_calls, after_threads);

    MUST(cuCtxDestroy(a));
    MUST(cuCtxDestroy(b));
}

static void *keep_references(void *unused) {
    CUcontext context;
    for (int i = 0; i < 3; i++)
        MUST(cuDevicePrimaryCtxRetain(&context, 0)); /* @kept_by_thread */
    return unused;
}

SCENARIO(references_of_dead_threads) {
    run_threads(2000, keep_references);
    resident_kib();
    long warm = resident_kib();
    run_threads(4000, keep_references);
    long later = resident_kib();
    run_threads(4000, keep_references);
    printf("%ld %ld %ld\n", warm, later, resident_kib());
}

/* Each allocation is a page larger than the last, and so starts at a new address. */
static void abandon_allocations(int rounds) {
    static size_t size = 1 << 30;
    for (int round = 0; round < rounds; round++) {
        create(&a);
        for (int i = 0; i < 500; i++)
            MUST(cuMemAlloc(&mem, size += BYTES));
        MUST(cuCtxDestroy(a));
    }
}

SCENARIO(dead_handles) {
    abandon_allocations(150);
    resident_kib();
    long warm = resident_kib();
    abandon_allocations(150);
    long later = resident_kib();
    abandon_allocations(150);
    printf("%ld %ld %ld\n", warm, later, resident_kib());
}
