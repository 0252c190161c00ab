/* An entry of a shadow stack, packed into one word so that another thread reads it whole:
 *
 *     63          34 33     18 17      8 7     3 2  0
 *    +--------------+---------+---------+-------+----+
 *    |  context ID  |  stack  | library | flags | op |
 *    +--------------+---------+---------+-------+----+
 *
 * Zero is "nothing". */
#pragma once

#include "lib/common/likely.h"
#include "lib/log/stacks.h"

typedef uint64_t stack_entry;

enum op {
    OP_PUSH = 1,
    OP_POP,
    OP_SET,
    OP_CREATE,
    OP_DESTROY,
    OP_DETACH,
    OP_EXIT /* in a trace only */
};

enum {
    BOUND_OP = 7,
    BOUND_REUSED = 1 << 3,    /* the stack is an earlier call's */
    BOUND_OWNED = 1 << 4,     /* a created or green context */
    BOUND_DISPLACES = 1 << 5, /* it replaced another library's, which its slot remembers */
    BOUND_WATCHED = 1 << 6,   /* a green context that several threads have bound */
    BOUND_ORPHANED = 1 << 7,  /* on a slot's `pushed`: a destroy popped the push above it */
    BOUND_LIBRARY_SHIFT = 8,
    BOUND_LIBRARY = ((1 << LIBRARY_BITS) - 1) << BOUND_LIBRARY_SHIFT,
    BOUND_STACK_SHIFT = BOUND_LIBRARY_SHIFT + LIBRARY_BITS,
    BOUND_CONTEXT_SHIFT = BOUND_STACK_SHIFT + STACK_BITS,
    MAX_CONTEXT_ID = (1 << (64 - BOUND_CONTEXT_SHIFT)) - 1
};

static inline enum op entry_op(stack_entry bound) {
    return bound & BOUND_OP;
}

static inline unsigned entry_library(stack_entry bound) {
    return (bound & BOUND_LIBRARY) >> BOUND_LIBRARY_SHIFT;
}

static inline uint32_t entry_stack(stack_entry bound) {
    return (bound >> BOUND_STACK_SHIFT) & ((1 << STACK_BITS) - 1);
}

static inline uint32_t entry_context(stack_entry bound) {
    return bound >> BOUND_CONTEXT_SHIFT;
}

/* The entry for a call from `stack`, which may be NULL, with no context yet. */
static inline stack_entry entry_from(enum op op, const struct stack *stack) {
    stack_entry library = stack && stack->library ? stack->library->id : UNKNOWN_LIBRARY;
    return op | library << BOUND_LIBRARY_SHIFT |
           (stack_entry)(stack ? stack->id : 0) << BOUND_STACK_SHIFT;
}

static inline stack_entry entry_without_context(stack_entry bound) {
    stack_entry context = ~(stack_entry)0 << BOUND_CONTEXT_SHIFT;
    return bound & ~(context | BOUND_OWNED | BOUND_WATCHED);
}
