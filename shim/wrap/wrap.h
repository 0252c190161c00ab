/* What the wrappers share. */
#pragma once

#include "shim/driver/driver.h"
#include "shim/wrap/follow.h"

/* The two halves of the slow way of a wrapper from the table. `clear` says that the inline tests
 * found nothing dead. The second returns `result`. */
void wrap_before(struct wrapped_call *wrapped, enum entry entry, uintptr_t *arguments,
                 struct caller caller, bool clear);
int wrap_after(struct wrapped_call *wrapped, int result);

/* Calls the driver with six words, of which it may take fewer. */
int wrap_call_with(enum entry entry, const uintptr_t *words);

/* These explain a failure of a call from the table. The second returns `result`. */
void wrap_explain(enum entry entry, const uintptr_t *arguments, struct caller caller, int result,
                  bool explained);
int wrap_table_failed(enum entry entry, const uintptr_t *arguments, struct caller caller,
                      int result);

/* Explains a failure of a call on contexts themselves; `context` is its handle, or 0. */
void wrap_failed(enum entry entry, uintptr_t context, struct caller caller, int result,
                 bool explained);

/* This thread's record, made if need be. NULL when the call must pass unseen. */
struct thread *wrap_first_call(void);

static inline struct thread *wrap_thread(void) {
    struct thread *thread = local.ready;
    return LIKELY(thread) ? thread : wrap_first_call();
}

/* In the guard, without the lock: asks the driver what is current, and makes the model agree. */
void wrap_sync_with_driver(struct thread *thread);

/* From now on a failure of cuCtxGetCurrent is seen, at a small cost. */
void wrap_watch_get_current(void);
