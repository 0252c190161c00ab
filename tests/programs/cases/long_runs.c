/* Programs that run for long with a flat live set. Each takes a count of rounds, and most then how
 * to end: `return`, `_exit` or `kill`. */
#include "tests/programs/common/steps.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void end_as_asked(void) {
    fflush(NULL);
    if (!strcmp(argument(1), "_exit"))
        _exit(0);
    if (!strcmp(argument(1), "kill"))
        raise(SIGKILL);
}

static void release(void) {
    MUST(cuDevicePrimaryCtxRelease(0));
}

static void plant_leak_and_error(void) {
    create_floating(&a); /* @later_leak */
    create_floating(&b);
    MUST(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(b)); /* @later_error */
    end_as_asked();
}

/* At most four are open at a time. */
static void serve_requests(long count) {
    for (long i = 0; i < count + 3; i++) {
        if (i < count)
            retain();
        if (i >= 3)
            release();
    }
}

SCENARIO(overlapping_retains) {
    serve_requests(number_argument(0));
    plant_leak_and_error();
}

static void *retain_and_release(void *unused) {
    retain();
    set_primary();
    MUST(cuCtxSetCurrent(NULL));
    release();
    return unused;
}

static void on_new_threads(long count, void *(*function)(void *)) {
    for (pthread_t thread; count--;) {
        MUST(pthread_create(&thread, NULL, function, NULL));
        MUST(pthread_join(thread, NULL));
    }
}

SCENARIO(short_lived_threads) {
    retain();
    on_new_threads(number_argument(0), retain_and_release);
    release();
    plant_leak_and_error();
}

static void *keep_one(void *unused) {
    retain(); /* @kept */
    return unused;
}

SCENARIO(references_handed_to_the_main_thread) {
    retain();
    for (long i = number_argument(0); i--; release())
        on_new_threads(1, keep_one);
    release();
    plant_leak_and_error();
}

SCENARIO(many_threads_keep_one_each) {
    on_new_threads(number_argument(0), keep_one);
}

static void touch_memory(void) {
    MUST(cuMemAlloc(&mem, BYTES));
    MUST(cuMemsetD8(mem, 0, BYTES));
}

SCENARIO(created_churn) {
    for (long i = number_argument(0); i--;) {
        MUST(cuCtxCreate(&a, NULL, 0, 0)); /* @churned */
        touch_memory();
        MUST(cuCtxDestroy(a));
    }
    plant_leak_and_error();
}

SCENARIO(primary_churn) {
    for (long i = number_argument(0); i--;) {
        retain(); /* @churned */
        MUST(i % 2 ? legacy_reset(0) : cuDevicePrimaryCtxRelease(0));
    }
    plant_leak_and_error();
}

SCENARIO(green_churn) {
    retain();
    for (long i = number_argument(0); i--;) {
        create_green(); /* @churned */
        MUST(cuGreenCtxDestroy(green));
    }
    release();
    plant_leak_and_error();
}

/* The round that is ten from the end forgets its context and two references. */
SCENARIO(leak_at_a_busy_line) {
    MUST(cuDevicePrimaryCtxRetain(&primary, 0));
    for (long i = number_argument(0); i--;) {
        create_floating(&a);                 /* @busy_create */
        for (volatile int j = 0; j < 2; j++) /* not unrolled into two call sites */
            retain();                        /* @busy_retain */
        if (i == 10)
            continue;
        MUST(cuCtxDestroy(a));
        for (int j = 0; j < 2; j++)
            release();
    }
    end_as_asked();
}

SCENARIO(error_at_a_busy_line) {
    for (int i = 0; i < 1000; i++) {
        create_floating(&a);   /* @busy_create */
        MUST(cuCtxDestroy(a)); /* @busy_destroy */
    }
    SHOW(cuCtxDestroy(a));
}

/* A live set that is not flat does fill a small log. */
SCENARIO(leak_beside_many_contexts) {
    static CUgreenCtx greens[600];
    create_floating(&a); /* @created */
    for (int i = 0; i < 600; i++) {
        create_unconverted_green();
        greens[i] = green;
    }
    for (int i = 0; i < 600; i++)
        MUST(cuGreenCtxDestroy(greens[i]));
}
