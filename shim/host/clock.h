/* The log's clock: CLOCK_REALTIME, which CUPTI's clock follows. */
#pragma once

#include <stdint.h>
#include <time.h>

struct timespec clock_start(void);

/* Nanoseconds since the start. */
int64_t clock_now(void);
