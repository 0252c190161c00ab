/* Samples the calling thread's program counter, for machines where perf does not run. */
#pragma once

#include <stdbool.h>

void sampler_start(void);

/* Samples are dropped while it is paused. */
void sampler_pause(bool pause);

/* Prints a line "@ COUNT FILE" for each page that has samples. */
void sampler_stop(void);
