/* One process's run: start-up, the first CUDA call of the process and of each thread, fork, exit.
 */
#pragma once

#include "shim/host/guard.h"

/* False when the call must pass unseen: within the guard, with no driver, or with no memory.
 * The first one in a process opens the log. */
bool guard_begin(struct guard *guard);
bool guard_begin_locked(struct guard *guard);

/* Reads the settings, if that has not happened yet. It opens no log. */
void session_set_up(void);

/* Whether this process has called CUDA, and so has a model. */
bool session_is_open(void);

/* What a forked child must call before anything else of ours. */
void session_on_fork(void (*reset)(void));
