/* Forks and sudden deaths. */
#include "tests/programs/hostile/load.h"

#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void correct_and_faulty_round(void) {
    correct_round();
    work_without_context();
}

SCENARIO(fork_under_load) {
    enum {
        CHILDREN = 40
    };
    int refused = 0;
    load_start(3, correct_and_faulty_round);
    for (int i = 0; i < CHILDREN; i++) {
        int status;
        if (fork() == 0) {
            CUresult result = work_without_context();
            (i % 2 ? exit : _exit)(result);
        }
        MUST(wait(&status) < 0);
        refused += WIFEXITED(status) && WEXITSTATUS(status) == CUDA_ERROR_NOT_INITIALIZED;
    }
    load_stop();
    printf("  %d of %d children were refused\n", refused, CHILDREN);
}

SCENARIO(vfork_then_exit) {
    create(&a);
    if (vfork() == 0) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        _exit(0);
    wait(NULL);
    work();
    MUST(cuCtxDestroy(a));
    plant_fault();
}

SCENARIO(exit_at_once) {
    plant_fault();
    _exit(7);
}

/* Its calls fail once the driver has shut down, which is as it should be. */
static void bind_and_unbind(void) {
    CUcontext previous;
    if (cuCtxPushCurrent(primary) == CUDA_SUCCESS)
        cuCtxPopCurrent(&previous);
}

SCENARIO(exit_under_load) {
    plant_fault();
    retain();
    load_start(3, bind_and_unbind);
    usleep(5000);
}

static void kill_after(long microseconds) {
    timer_t timer;
    struct sigevent signal = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec delay = {.it_value.tv_nsec = 1000 * microseconds};
    MUST(timer_create(CLOCK_MONOTONIC, &signal, &timer));
    MUST(timer_settime(timer, 0, &delay, NULL));
}

/* Each expansion is another call site, and so another finding. */
#define FAULT() (create_floating(&a), MUST(cuCtxDestroy(a)), SHOW(cuCtxDestroy(a)))
#define FOUR(step) \
    step;          \
    step;          \
    step;          \
    step

/* Prints a line after each fault, until SIGKILL comes after the given microseconds. */
SCENARIO(killed_after) {
    FAULT();
    kill_after(number_argument(0));
    FOUR(FOUR(FOUR(FAULT())));
    for (;;)
        pause();
}
