/* What the wrappers share. */
#pragma once

#include "shim/driver/driver.h"
#include "shim/host/guard.h"

/* The two halves of every wrapper that comes from the table. The first returns whether it has
 * already accounted for a failure of the call, and the second returns `result`. */
bool wrap_before(enum entry entry, const uintptr_t *arguments, struct caller caller);
int wrap_after(enum entry entry, const uintptr_t *arguments, struct caller caller, int result,
               bool explained);

/* Explains a failure of a call on contexts themselves; `context` is its handle, or 0. */
void wrap_failed(enum entry entry, uintptr_t context, struct caller caller, int result);

/* This thread's record, made if need be. NULL when the call must pass unseen. */
struct thread *wrap_first_call(void);

static inline struct thread *wrap_thread(void) {
    struct thread *thread = local.ready;
    return LIKELY(thread) ? thread : wrap_first_call();
}

/* In the guard, without the lock: asks the driver what is current, and makes the model agree. */
void wrap_sync_with_driver(struct thread *thread);
