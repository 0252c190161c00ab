#include "tests/programs/common/steps.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

static pthread_t worker;
static bool started;
static sem_t go, done;
static void (*next_step)(void);

static void *run_steps(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    while (sem_wait(&go) == 0 && next_step) {
        next_step();
        sem_post(&done);
    }
    return unused;
}

void on_worker(void (*step)(void)) {
    if (!started) {
        sem_init(&go, 0, 0);
        sem_init(&done, 0, 0);
        MUST(pthread_create(&worker, NULL, run_steps, NULL));
        started = true;
    }
    printf(" worker:\n");
    next_step = step;
    sem_post(&go);
    sem_wait(&done);
    printf(" main:\n");
}

void end_worker(void) {
    next_step = NULL;
    sem_post(&go);
    pthread_join(worker, NULL);
    started = false;
}
