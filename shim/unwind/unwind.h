/* Who is calling: unwinding, and the per-thread cache that spares most calls from it. */
#pragma once

#include "shim/host/guard.h"

/* How many calls from one place get a stack of their own, before the last one is reused. */
enum max_unwinds {
    UNWIND_ONCE = 1,     /* hot calls */
    UNWIND_OFTEN = 64,   /* calls that may come in a loop */
    UNWIND_ALWAYS = 4096 /* calls that take far longer than unwinding, unless they fail */
};

/* In the guard, without the lock. `caller` is zero outside a wrapper.
 * `may_shorten` makes do with the call site once stacks take much memory. Returns 0 on failure. */
uint32_t unwind_stack(struct caller caller, bool may_shorten);

/* Lock-free. The cache's key for a call, or 0 if no stack may be reused. */
uintptr_t unwind_place(const struct thread *thread, struct caller caller, enum op op);

static inline uintptr_t unwind_plain_place(struct caller caller, enum op op) {
    return (caller.address + op) ^ caller.stack << 44;
}

/* Around fork: waits for other threads to leave the unwinder, and keeps them out. */
void unwind_pause(void);
void unwind_resume(bool in_child);
