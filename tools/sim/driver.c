/* Initialisation, fork and shutdown. */
#include "tools/sim/driver.h"

#include "tools/sim/devices.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic CUresult state = CUDA_ERROR_NOT_INITIALIZED;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool journal;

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

CUresult driver_enter(const char *function) {
    driver_journal(function);
    return atomic_load_explicit(&state, memory_order_acquire);
}

bool driver_lock(void) {
    return pthread_mutex_lock(&lock) == 0;
}

void driver_unlock(const bool *locked) {
    if (*locked)
        pthread_mutex_unlock(&lock);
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
