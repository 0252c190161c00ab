/* Prints the resident memory in KiB: after a warm-up, after ten million calls, and after 100,000
 * short-lived threads. */
#include "tests/programs/hostile/load.h"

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

static void run_threads(long count) {
    for (long i = 0; i < count; i++)
        run_on_thread(bind_once, 256 << 10);
}

SCENARIO(footprint) {
    create_floating(&b);
    create(&a);
    CUfunction function = load_kernel();

    make_calls(function, 10000);
    run_threads(100);
    resident_kib(); /* measuring touches pages too */
    long warm = resident_kib();
    make_calls(function, 10000000);
    long after_calls = resident_kib();
    run_threads(100000);
    long after_threads = resident_kib();
    printf("%ld %ld %ld\n", warm, after_calls, after_threads);

    MUST(cuCtxDestroy(a));
    MUST(cuCtxDestroy(b));
}
