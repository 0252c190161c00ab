/* 64 threads in the shim at once. Each runs as many rounds as the argument says. */
#include "tests/programs/hostile/load.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 64,
    MAILBOXES = 4
};

static pthread_barrier_t start;
static void (*one_round)(long number);
static _Atomic(CUcontext) mailboxes[MAILBOXES];

static void *run_rounds(void *unused) {
    long rounds = number_argument(0);
    pthread_barrier_wait(&start);
    for (long number = 0; number < rounds; number++)
        one_round(number);
    return unused;
}

static void run_threads(void (*round)(long number)) {
    pthread_t threads[THREADS];
    one_round = round;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, run_rounds, NULL));
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_join(threads[i], NULL));
    printf("  %d threads finished\n", THREADS);
}

static void green_round(void) {
    CUgreenCtx own;
    CUcontext converted;
    MUST(cuGreenCtxCreate(&own, sixteen_sms(), 0, CU_GREEN_CTX_DEFAULT_STREAM));
    MUST(cuCtxFromGreenCtx(&converted, own));
    MUST(cuCtxPushCurrent(converted));
    MUST(cuCtxSynchronize());
    MUST(cuCtxPopCurrent(&converted));
    MUST(cuGreenCtxDestroy(own));
}

static void mixed_round(long number) {
    CUcontext previous;
    correct_round();
    if (number % 4 == 0)
        green_round();
    for (int i = 0; i < 20; i++) {
        MUST(cuCtxPushCurrent(a));
        MUST(cuCtxPopCurrent(&previous));
    }
}

SCENARIO(stress_correct) {
    create_floating(&a);
    run_threads(mixed_round);
    MUST(cuCtxDestroy(a));
}

/* Each thread binds a context that another may be destroying at that moment. */
static void racing_round(long number) {
    _Atomic(CUcontext) *mailbox = &mailboxes[number % MAILBOXES];
    CUcontext own, previous;
    MUST(cuCtxCreate(&own, NULL, 0, 0));
    MUST(cuCtxPopCurrent(&previous));
    MUST(cuCtxPushCurrent(atomic_load(mailbox)));
    MUST(cuCtxPushCurrent(a));
    MUST(cuCtxDestroy(atomic_exchange(mailbox, own)));
    MUST(cuCtxPopCurrent(&previous));
    cuCtxSynchronize();
    MUST(cuCtxPopCurrent(&previous));
}

SCENARIO(stress_faulty) {
    create_floating(&a);
    for (int i = 0; i < MAILBOXES; i++) {
        create_floating(&b);
        mailboxes[i] = b;
    }
    run_threads(racing_round);
    for (int i = 0; i < MAILBOXES; i++)
        MUST(cuCtxDestroy(mailboxes[i]));
    MUST(cuCtxDestroy(a));
}
