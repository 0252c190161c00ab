/* `sequences random SEED THREADS CALLS CHECK`: a seeded sequence of calls, each on a thread picked
 * at random, with one fault for CHECK among them, or none if it is "none". */
#include "tests/programs/sequences/model.h"

#include <pthread.h>
#include <semaphore.h>

static sem_t turns[MAX_THREADS], done;
static void (*next_step)(void);

static void *take_turns(void *stack) {
    mine = stack;
    while (sem_wait(&turns[mine - stacks]) == 0 && next_step) {
        next_step();
        sem_post(&done);
    }
    return NULL;
}

static void give_turn(unsigned thread, void (*step)(void)) {
    next_step = step;
    sem_post(&turns[thread]);
    if (step)
        sem_wait(&done);
}

static void inject(void) {
    inject_fault(argument(3));
}

SCENARIO(random) {
    pthread_t threads[MAX_THREADS];
    unsigned thread_count = number_argument(1), calls = number_argument(2);
    MUST(thread_count < 1 || thread_count > MAX_THREADS || calls < 1);
    random_seed(number_argument(0));

    sem_init(&done, 0, 0);
    for (unsigned i = 0; i < thread_count; i++) {
        sem_init(&turns[i], 0, 0);
        MUST(pthread_create(&threads[i], NULL, take_turns, &stacks[i]));
    }

    unsigned fault_at = random_below(calls);
    for (unsigned call = 0; call < calls; call++)
        give_turn(random_below(thread_count), call == fault_at ? inject : make_valid_call);

    for (unsigned i = 0; i < thread_count; i++)
        give_turn(i, model_empty);
    give_turn(0, end_all_contexts);
    for (unsigned i = 0; i < thread_count; i++) {
        give_turn(i, NULL);
        MUST(pthread_join(threads[i], NULL));
    }
}
