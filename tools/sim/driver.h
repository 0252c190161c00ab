/* What every function of the stand-in driver starts with. */
#pragma once

#include "tools/sim/driver_api.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define TRY(expression)                     \
    do {                                    \
        CUresult try_result = (expression); \
        if (try_result != CUDA_SUCCESS)     \
            return driver_fail(try_result); \
    } while (0)

#define REFUSE(condition, result) TRY((condition) ? (result) : CUDA_SUCCESS)
#define REQUIRE(condition) REFUSE(!(condition), CUDA_ERROR_INVALID_VALUE)

/* Fails before cuInit, in a forked child and after shutdown. Binds use this form: a lock there
 * would order the threads, and hide the shim's races from ThreadSanitizer. */
#define ENTER() TRY(driver_enter(__func__))

/* Also holds the driver's one lock until the function returns. */
#define ENTER_LOCKED() \
    ENTER();           \
    LOCK(__func__)

#define LOCK(function) \
    __attribute__((cleanup(driver_unlock), unused)) const char *locked = driver_lock(function)

/* Also fails once a call has seen a kernel's fault. */
#define ENTER_WORK() \
    ENTER_LOCKED();  \
    TRY(fault_seen())

/* Lets cuGetProcAddress find a function that functions.def does not list. */
#define RESOLVES(name, suffix, version)                                             \
    __attribute__((used, section("stand_in_functions"),                             \
                   aligned(8))) static const struct function row_##name##suffix = { \
        #name, #suffix, version, name##suffix}

struct function {
    const char *name, *suffix;
    int version;
    void *address;
};

/* 13000, or what SIM_CUDA_VERSION says. */
int driver_version(void);

/* For tests of races, which find it with dlsym: when this thread next enters `function`, it runs
 * `step` first. */
void stand_in_before_call(const char *function, void (*step)(void));

CUresult driver_enter(const char *function);
const char *driver_lock(const char *function);
void driver_unlock(const char *const *function);
/* Lets other threads into the driver until something changes, or until `deadline` if it is not 0.
 */
void driver_sleep(uint64_t deadline);
void driver_wake(void);
uint64_t driver_now(void);
pid_t driver_thread(void);

extern __thread CUresult driver_failure;

/* Returns `result`, which the driver's log gets when the function that holds the lock ends. */
static inline CUresult driver_fail(CUresult result) {
    driver_failure = result;
    return result;
}

void driver_log(const char *function, CUresult result);
/* Logs why the call is about to fail. `reason` is a literal. */
CUresult driver_fail_because(CUresult result, const char *reason);

CUresult fault_seen(void);
bool in_host_function(void);

/* With SIM_CUDA_JOURNAL set, prints a line on stdout, so that a test sees what the driver saw. */
void driver_journal(const char *line);

/* The real driver follows a freed pointer in a few places. */
_Noreturn void driver_crash(void);
