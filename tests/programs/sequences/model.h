/* The program's own idea of every thread's stack, by which it picks calls that are valid. After
 * each change it checks the top against the driver's, and prints "state TID HANDLE DEPTH". Threads
 * take turns, so nothing here needs a lock. */
#pragma once

#include "tests/programs/common/steps.h"

#include <stdbool.h>

enum {
    MAX_THREADS = 8,
    MAX_DEPTH = 48
};

struct stack {
    CUcontext entries[MAX_DEPTH + 2]; /* with room for a fault's own contexts */
    int depth;
};

extern struct stack stacks[MAX_THREADS];
extern __thread struct stack *mine;

unsigned random_below(unsigned limit);
void random_seed(unsigned long seed);

CUcontext model_top(void);
int model_count(const struct stack *stack, CUcontext context);
int model_count_everywhere(CUcontext context);

/* These call the driver too. */
CUcontext model_create(void);
void model_destroy(CUcontext context);
void model_push(CUcontext context);
void model_pop(void);
void model_set(CUcontext context);
void model_empty(void);

void make_valid_call(void);
/* Ends what valid calls began; every stack must be empty. */
void end_all_contexts(void);
/* Plants a fault that the named check must find, and leaves the model true. */
void inject_fault(const char *check);
