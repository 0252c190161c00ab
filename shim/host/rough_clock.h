/* The log's clock as of the kernel's last tick, some milliseconds ago. It costs a fraction of the
 * exact one, so hot calls may read it. */
#pragma once

#include <stdint.h>
#include <time.h>

void rough_clock_start(const struct timespec *start);
int64_t clock_roughly(void);
