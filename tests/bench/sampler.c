#include "tests/bench/sampler.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    PERIOD = 101000, /* nanoseconds */
    MOST_SAMPLES = 1 << 18
};

static uintptr_t samples[MOST_SAMPLES];
static volatile sig_atomic_t count, paused;
static timer_t timer;

static void take_sample(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
    if (!paused && count < MOST_SAMPLES)
#ifdef __x86_64__
        samples[count++] = (uintptr_t)registers->gregs[REG_RIP];
#else
        samples[count++] = registers->pc;
#endif
}

void sampler_start(void) {
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    count = 0;
    if (sigaction(SIGPROF, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &timer) ||
        timer_settime(timer, 0, &(struct itimerspec){{0, PERIOD}, {0, PERIOD}}, NULL)) {
        perror("cannot start the sampler");
        exit(1);
    }
}

void sampler_pause(bool pause) {
    paused = pause;
}

static int by_address(const void *first, const void *second) {
    uintptr_t one = *(const uintptr_t *)first, other = *(const uintptr_t *)second;
    return (one > other) - (one < other);
}

/* dladdr is slow in a large library, so it is asked once a page. */
void sampler_stop(void) {
    timer_delete(timer);
    qsort(samples, count, sizeof *samples, by_address);
    for (int first = 0, next = 0; first < count; first = next) {
        while (next < count && samples[next] / 4096 == samples[first] / 4096)
            next++;
        Dl_info library;
        bool known = dladdr((void *)samples[first], &library);
        const char *name = known ? basename(library.dli_fname) : "unknown";
        printf("@ %d %s\n", next - first, name);
        for (int i = first; !strcmp(name, "libctxsan.so") && i < next; i++)
            printf("+ %#zx\n", (size_t)(samples[i] - (uintptr_t)library.dli_fbase));
    }
    fflush(stdout);
}
