/* Who is calling: unwinding, and the per-thread cache that spares most calls from it. */
#pragma once

#include "shim/visit.h"

/* How many calls from one place get a stack of their own, before the last one is reused. */
enum freshness {
    FRESH_ONCE = 1,     /* hot calls */
    FRESH_OFTEN = 64,   /* calls that may come in a loop */
    FRESH_ALWAYS = 4096 /* calls that take far longer than unwinding, unless they fail */
};

/* In a visit, without the lock. `caller` is zero outside a wrapper.
 * `thrifty` makes do with the call site once stacks take much memory. Returns 0 on failure. */
uint32_t capture_stack(struct caller caller, bool thrifty);

/* Lock-free. The cache's key for a call, or 0 if no stack may be reused. */
uintptr_t capture_place(const struct thread *thread, struct caller caller, enum op op);

/* Whether binds may take a site cached at capture_plain_place, and need no trace. A call under
 * Python never has one there. */
bool capture_is_plain(void);

static inline uintptr_t capture_plain_place(struct caller caller, enum op op) {
    return (caller.address + op) ^ caller.stack << 44;
}

/* Outside a visit: the word for a call from here, with no context. `tag` tells calls apart that
 * share a place, as all do under a binding. Lock-free unless it unwinds. */
binding capture_word(struct thread *thread, struct caller caller, enum op op, uintptr_t tag,
                     enum freshness freshness);

/* Under the lock: the event that a word stands for. */
struct event capture_event(const struct thread *thread, const struct call *call, binding word,
                           int64_t time);

/* Around fork: waits for other threads to leave the unwinder, and keeps them out. */
void capture_pause(void);
void capture_resume(bool in_child);
