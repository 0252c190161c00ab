/* What the wrappers share. */
#pragma once

#include "lib/model/resources.h"
#include "shim/driver/driver.h"
#include "shim/unwind/unwind.h"

/* The two halves of every wrapper that comes from the table. The first returns whether it has
 * already accounted for a failure of the call, and the second returns `result`. */
bool wrap_before(enum entry entry, const uintptr_t *arguments, struct caller caller);
int wrap_after(enum entry entry, const uintptr_t *arguments, struct caller caller, int result,
               bool explained);

/* Between those halves, around a call that frees or unloads its first argument. */
struct freed wrap_before_free(enum entry entry, uintptr_t first);
void wrap_after_free(struct freed freed, uintptr_t first, int result);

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

void wrap_reset_after_fork(void);
