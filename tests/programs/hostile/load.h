/* Faults and background load for the programs that make the shim's life hard. */
#pragma once

#include "tests/programs/common/steps.h"

/* A double destroy. It is safe only while no other thread creates contexts. */
void plant_fault(void);

/* A fault that is safe at any time: work with no context. */
CUresult work_without_context(void);

/* One correct round of creating, binding, working and destroying, on any thread. */
void correct_round(void);

/* Runs `round` over and over on `count` threads, until load_stop. */
void load_start(int count, void (*round)(void));
void load_stop(void);

void run_on_thread(void *(*body)(void *), size_t stack_size);
