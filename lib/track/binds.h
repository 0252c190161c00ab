/* What a push, pop or set needs the lock for. */
#pragma once

#include "lib/model/model.h"

/* Before a push or set: checks the handle and puts its context, if known, into `bound`.
 * Returns whether the result holds until the epoch advances. */
bool binds_resolve(struct model *model, struct thread *thread, uintptr_t handle,
                   stack_entry *bound);

/* Makes the top of the shadow stack agree with the driver, which says that `handle` is current. */
void track_sync_with_driver(struct model *model, struct thread *thread, uintptr_t handle);

void binds_popped_by_destroy(struct model *model, struct thread *thread, const struct event *event,
                             enum op op);

/* After the driver has bound a handle that did not resolve for good: completes `bound`. An unknown
 * handle is adopted, but stays out of the log until something needs it. Returns its ID, or else 0.
 */
uint32_t track_unsettled_bind(struct model *model, struct thread *thread, uintptr_t handle,
                              stack_entry *bound);

/* The driver says that the adopted context is active on this GPU. */
void track_introduce(struct model *model, uint32_t id, int ordinal,
                     const struct identity *identity);

/* After a push or set. The first is lock-free. */
bool track_bind_needs_check(struct model *model, struct thread *thread, stack_entry bound);
void track_check_bind(struct model *model, struct thread *thread, stack_entry bound);

/* A pop that found the stack `empty`, or whose slot may mismatch; before thread_pop. */
void track_check_pop(struct model *model, struct thread *thread, stack_entry bound, bool empty);
