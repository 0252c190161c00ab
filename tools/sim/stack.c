/* Each thread's stack of contexts. Like the real driver, it binds dead ones without complaint. */
#include "tools/sim/contexts.h"

#include <stdlib.h>

enum {
    SHALLOW_DEPTH = 32
};

struct entry {
    CUcontext context;
    unsigned long long id;
    struct entry *below;
};

/* Shallow stacks own no heap, so they need no destructor, and still work in a thread's last one. */
static __thread struct {
    struct entry shallow[SHALLOW_DEPTH];
    struct entry *top;
    size_t depth;
} stack;

static void bind_top(CUcontext context) {
    stack.top->context = context;
    stack.top->id = atomic_load_explicit(&context->id, memory_order_relaxed);
}

CUresult stack_push(CUcontext context) {
    struct entry *entry =
        stack.depth < SHALLOW_DEPTH ? &stack.shallow[stack.depth] : malloc(sizeof *entry);
    if (!entry)
        return CUDA_ERROR_OUT_OF_MEMORY;
    entry->below = stack.top;
    stack.top = entry;
    stack.depth++;
    bind_top(context);
    return CUDA_SUCCESS;
}

CUcontext stack_top(void) {
    return stack.top ? stack.top->context : NULL;
}

void stack_pop(void) {
    struct entry *entry = stack.top;
    if (!entry)
        return;
    stack.top = entry->below;
    if (--stack.depth >= SHALLOW_DEPTH)
        free(entry);
}

CUresult context_current(CUcontext *context) {
    CUcontext top = stack_top();
    if (!top)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!top->alive || (top->kind != PRIMARY && top->id != stack.top->id))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    *context = top;
    return CUDA_SUCCESS;
}

static CUresult check_bindable(CUcontext context) {
    if (!context_is_handle(context) ||
        atomic_load_explicit(&context->unconverted, memory_order_relaxed))
        return CUDA_ERROR_INVALID_CONTEXT;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    ENTER();
    REQUIRE(context);
    TRY(check_bindable(context));
    return stack_push(context);
}

CUresult cuCtxPushCurrent(CUcontext context) {
    return cuCtxPushCurrent_v2(context);
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    ENTER();
    if (!stack.top)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context)
        *context = stack_top();
    stack_pop();
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    return cuCtxPopCurrent_v2(context);
}

CUresult cuCtxSetCurrent(CUcontext context) {
    ENTER();
    if (!context) {
        stack_pop();
        return CUDA_SUCCESS;
    }
    TRY(check_bindable(context));
    if (!stack.top)
        return stack_push(context);
    bind_top(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    ENTER();
    REQUIRE(context);
    *context = stack_top();
    return CUDA_SUCCESS;
}
