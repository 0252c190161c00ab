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

/* Whether binds may take a site cached at unwind_plain_place, and need no trace. A call under
 * Python never has one there. */
bool settings_are_plain(void);

static inline uintptr_t unwind_plain_place(struct caller caller, enum op op) {
    return (caller.address + op) ^ caller.stack << 44;
}

/* Outside the guard: the entry for a call from here, with no context. `tag` tells calls apart that
 * share a place, as all do under a binding. Lock-free unless it unwinds. */
stack_entry call_site_entry(struct thread *thread, struct caller caller, enum op op, uintptr_t tag,
                            enum max_unwinds max_unwinds);

/* Under the lock: the event that an entry stands for. */
struct event call_site_event(const struct thread *thread, const struct call *call,
                             stack_entry bound, int64_t time);

/* Around fork: waits for other threads to leave the unwinder, and keeps them out. */
void unwind_pause(void);
void unwind_resume(bool in_child);
