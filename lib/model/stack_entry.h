/* An entry of a shadow stack, packed into one word so that another thread reads it whole:
 *
 *     63          34 33     18 17      8 7     3 2  0
 *    +--------------+---------+---------+-------+----+
 *    |  context ID  |  stack  | library | flags | op |
 *    +--------------+---------+---------+-------+----+
 *
 * Zero is "nothing". */
#pragma once

#include "lib/stacks.h"

typedef uint64_t binding;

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
    BINDING_OP = 7,
    BINDING_REUSED = 1 << 3,    /* the stack is an earlier call's */
    BINDING_OWNED = 1 << 4,     /* a created or green context */
    BINDING_DISPLACES = 1 << 5, /* it replaced another library's, which its level remembers */
    BINDING_WATCHED = 1 << 6,   /* a green context that several threads have bound */
    BINDING_ORPHANED = 1 << 7,  /* on a level's `pushed`: a destroy popped the push above it */
    BINDING_LIBRARY_SHIFT = 8,
    BINDING_LIBRARY = ((1 << LIBRARY_BITS) - 1) << BINDING_LIBRARY_SHIFT,
    BINDING_STACK_SHIFT = BINDING_LIBRARY_SHIFT + LIBRARY_BITS,
    BINDING_CONTEXT_SHIFT = BINDING_STACK_SHIFT + STACK_BITS,
    MAX_CONTEXT_ID = (1 << (64 - BINDING_CONTEXT_SHIFT)) - 1
};

static inline enum op binding_op(binding word) {
    return word & BINDING_OP;
}

static inline unsigned binding_library(binding word) {
    return (word & BINDING_LIBRARY) >> BINDING_LIBRARY_SHIFT;
}

static inline uint32_t binding_stack(binding word) {
    return (word >> BINDING_STACK_SHIFT) & ((1 << STACK_BITS) - 1);
}

static inline uint32_t binding_context(binding word) {
    return word >> BINDING_CONTEXT_SHIFT;
}

/* The word for a call from `stack`, which may be NULL, with no context yet. */
static inline binding binding_from(enum op op, const struct stack *stack) {
    binding library = stack && stack->library ? stack->library->id : UNKNOWN_LIBRARY;
    return op | library << BINDING_LIBRARY_SHIFT |
           (binding)(stack ? stack->id : 0) << BINDING_STACK_SHIFT;
}

static inline binding binding_without_context(binding word) {
    binding context = ~(binding)0 << BINDING_CONTEXT_SHIFT;
    return word & ~(context | BINDING_OWNED | BINDING_WATCHED);
}
