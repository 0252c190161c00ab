#include "tests/programs/sequences/model.h"

#include <stdint.h>
#include <unistd.h>

struct stack stacks[MAX_THREADS];
__thread struct stack *mine;
static uint64_t random_state;

void random_seed(unsigned long seed) {
    random_state = seed;
}

/* Knuth's linear congruential generator, so that a seed means the same everywhere. */
unsigned random_below(unsigned limit) {
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return (random_state >> 33) % limit;
}

CUcontext model_top(void) {
    return mine->depth ? mine->entries[mine->depth - 1] : NULL;
}

int model_count(const struct stack *stack, CUcontext context) {
    int count = 0;
    for (int i = 0; i < stack->depth; i++)
        count += stack->entries[i] == context;
    return count;
}

int model_count_everywhere(CUcontext context) {
    int count = 0;
    for (int i = 0; i < MAX_THREADS; i++)
        count += model_count(&stacks[i], context);
    return count;
}

static void report_state(void) {
    CUcontext top;
    MUST(cuCtxGetCurrent(&top));
    MUST(top != model_top());
    printf("state %d 0x%llx %d\n", gettid(), (unsigned long long)top, mine->depth);
}

CUcontext model_create(void) {
    CUcontext context;
    create(&context);
    mine->entries[mine->depth++] = context;
    report_state();
    return context;
}

void model_destroy(CUcontext context) {
    MUST(cuCtxDestroy(context));
    mine->depth -= model_top() == context;
    report_state();
}

void model_push(CUcontext context) {
    MUST(cuCtxPushCurrent(context));
    mine->entries[mine->depth++] = context;
    report_state();
}

void model_pop(void) {
    MUST(cuCtxPopCurrent(&popped));
    MUST(popped != model_top());
    mine->depth--;
    report_state();
}

void model_set(CUcontext context) {
    MUST(cuCtxSetCurrent(context));
    mine->depth -= mine->depth > 0;
    if (context)
        mine->entries[mine->depth++] = context;
    report_state();
}

void model_empty(void) {
    while (mine->depth)
        model_pop();
}
