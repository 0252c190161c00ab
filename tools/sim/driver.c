/* Initialisation, fork and shutdown. */
#include "tools/sim/driver.h"

#include "tools/sim/devices.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000u

static _Atomic CUresult state = CUDA_ERROR_NOT_INITIALIZED;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static bool journal;
__thread CUresult driver_failure;

__attribute__((constructor)) static void read_journal_switch(void) {
    journal = getenv("SIM_CUDA_JOURNAL") != NULL;
}

int driver_version(void) {
    const char *version = getenv("SIM_CUDA_VERSION");
    return version ? (int)strtol(version, NULL, 10) : 13000;
}

void driver_journal(const char *line) {
    if (journal)
        dprintf(STDOUT_FILENO, "driver: %s\n", line);
}

static bool is_allowed_in_host_function(const char *function) {
    static const char *const allowed[] = {"cuEventQuery", "cuStreamQuery", "cuEventDestroy_v2",
                                          "cuThreadExchangeStreamCaptureMode"};
    for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++)
        if (strcmp(function, allowed[i]) == 0)
            return true;
    return false;
}

static __thread struct {
    const char *function;
    void (*step)(void);
} interruption;

void stand_in_before_call(const char *function, void (*step)(void)) {
    interruption.function = function;
    interruption.step = step;
}

CUresult driver_enter(const char *function) {
    if (interruption.function && strcmp(function, interruption.function) == 0) {
        interruption.function = NULL;
        interruption.step();
    }
    driver_journal(function);
    if (in_host_function() && !is_allowed_in_host_function(function))
        return CUDA_ERROR_NOT_PERMITTED;
    return atomic_load_explicit(&state, memory_order_acquire);
}

const char *driver_lock(const char *function) {
    pthread_mutex_lock(&lock);
    driver_failure = CUDA_SUCCESS;
    return function;
}

void driver_unlock(const char *const *function) {
    if (driver_failure != CUDA_SUCCESS)
        driver_log(*function, driver_failure);
    pthread_mutex_unlock(&lock);
}

uint64_t driver_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* glibc has gettid only from 2.30. */
pid_t driver_thread(void) {
    return (pid_t)syscall(SYS_gettid);
}

void driver_sleep(uint64_t deadline) {
    struct timespec until = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};
    if (deadline)
        pthread_cond_timedwait(&changed, &lock, &until);
    else
        pthread_cond_wait(&changed, &lock);
}

void driver_wake(void) {
    pthread_cond_broadcast(&changed);
}

void driver_crash(void) {
    raise(SIGSEGV);
    abort();
}

static void shut_down(void) {
    if (state == CUDA_SUCCESS)
        state = CUDA_ERROR_DEINITIALIZED;
}

/* Nothing gets past driver_enter afterwards, so the lock may stay as the fork left it. */
static void disable_in_child(void) {
    state = CUDA_ERROR_NOT_INITIALIZED;
}

static void initialise(void) {
    if (!devices_discover())
        return;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &monotonic);
    pthread_atfork(NULL, NULL, disable_in_child);
    atexit(shut_down);
    state = CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    driver_journal(__func__);
    REQUIRE(flags == 0);
    pthread_once(&once, initialise);
    return device_exists(0) ? state : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) {
    REQUIRE(version);
    *version = driver_version();
    return CUDA_SUCCESS;
}

/* The runtime's private tables are undocumented, so its initialisation ends here. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    REQUIRE(table && id);
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* Plays a function of a driver that is newer than ctxsan. */
CUresult cuStandInFutureCall(int *answer) {
    ENTER();
    REQUIRE(answer);
    *answer = driver_version();
    return CUDA_SUCCESS;
}
