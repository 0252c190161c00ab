/* What every function of the stand-in driver starts with. */
#pragma once

#include "tools/sim/driver_api.h"

#include <stdbool.h>

#define TRY(expression)                     \
    do {                                    \
        CUresult try_result = (expression); \
        if (try_result != CUDA_SUCCESS)     \
            return try_result;              \
    } while (0)

#define REQUIRE(condition) TRY((condition) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

/* Fails before cuInit, in a forked child and after shutdown. Binds use this form: a lock there
 * would order the threads, and hide the shim's races from ThreadSanitizer. */
#define ENTER() TRY(driver_enter(__func__))

/* Also holds the driver's one lock until the function returns. */
#define ENTER_LOCKED() \
    ENTER();           \
    __attribute__((cleanup(driver_unlock), unused)) bool locked = driver_lock()

/* 13000, or what SIM_CUDA_VERSION says. */
int driver_version(void);

CUresult driver_enter(const char *function);
bool driver_lock(void);
void driver_unlock(const bool *locked);

/* With SIM_CUDA_JOURNAL set, prints a line on stdout, so that a test sees what the driver saw. */
void driver_journal(const char *line);

/* The real driver follows a freed pointer in a few places. */
_Noreturn void driver_crash(void);
