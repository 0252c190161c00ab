/* One process's run: start-up, the first CUDA call, fork and exit. */
#pragma once

#include <stdint.h>

/* In the guard, without the lock. The first call sets up the model and opens the log. */
void session_start(void);

/* Nanoseconds since the session started, on CLOCK_REALTIME, which CUPTI's clock follows. */
int64_t clock_now(void);
