/* What the wrappers share. */
#pragma once

#include "shim/capture.h"
#include "shim/driver.h"

/* The two halves of every wrapper that comes from the table. The first returns whether it has
 * already accounted for a failure of the call. */
bool wrap_before(enum entry entry, const uintptr_t *arguments, struct caller caller);
void wrap_after(enum entry entry, const uintptr_t *arguments, struct caller caller, int result,
                bool explained);

/* In place of wrap_after, for a call that has made an event. */
void wrap_made_event(enum entry entry, uintptr_t handle, struct caller caller);

/* Explains a failure of a call on contexts themselves; `context` is its handle, or 0. */
void wrap_failed(enum entry entry, uintptr_t context, struct caller caller, int result);

/* This thread's record, made if need be. NULL when the call must pass unseen. */
struct thread *wrap_first_call(void);

static inline struct thread *wrap_thread(void) {
    struct thread *thread = local.ready;
    return LIKELY(thread) ? thread : wrap_first_call();
}

/* In a visit, without the lock: asks the driver what is current, and makes the model agree. */
void wrap_agree(struct thread *thread);

void wrap_reset_after_fork(void);
