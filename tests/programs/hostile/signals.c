/* A signal handler that calls exit while its thread is in the shim, holding the lock. */
#include "tests/programs/hostile/load.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

#ifndef __SANITIZE_THREAD__ /* which needs the mutex functions for itself */

static long unlocks_until_signal;

/* The shim is whatever wraps the driver. */
static bool is_in_shim(const void *address) {
    Dl_info caller, wrapper;
    return dladdr(address, &caller) && dladdr((void *)cuInit, &wrapper) &&
           caller.dli_fbase == wrapper.dli_fbase;
}

static int (*_Atomic next)(pthread_mutex_t *);

/* Early, since dlsym waits for any constructor that dlopen is running. */
__attribute__((constructor)) static void find_next(void) {
    next = dlsym(RTLD_NEXT, "pthread_mutex_unlock");
}

/* A timer would hit these few instructions only by luck. */
int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    if (!next)
        find_next();
    if (unlocks_until_signal && is_in_shim(__builtin_return_address(0)) && !--unlocks_until_signal)
        raise(SIGTERM);
    return next(mutex);
}

static void use_resources(void) {
    MUST(cuMemAlloc(&mem, BYTES));
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuEventCreate(&event, 0));
    MUST(launch(load_kernel(), stream));
    MUST(cuModuleUnload(module));
    MUST(cuEventDestroy(event));
    MUST(cuStreamDestroy(stream));
    MUST(cuMemFree(mem));
}

static void clean_up(void) {
    unlocks_until_signal = 0;
    MUST(cuCtxSetCurrent(a));
    use_resources();
    correct_round();
    SHOW(cuCtxDestroy(a));
}

static void leave(int signal) {
    exit(signal); // NOLINT(bugprone-signal-handler): real programs do
}

/* The argument says which of the shim's unlocks the signal comes before. */
SCENARIO(exit_from_signal_handler) {
    plant_fault();
    create(&a);
    atexit(clean_up);
    signal(SIGTERM, leave);
    unlocks_until_signal = number_argument(0);
    use_resources();
    correct_round();
}

#endif
