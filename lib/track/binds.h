/* What a push, pop or set needs the lock for, and the checks on the shape of a stack. */
#pragma once

#include "lib/model/model.h"

/* Before a push or set: checks the handle and puts its context, if known, into `bound`.
 * Returns whether the result holds until the epoch advances. */
bool binds_resolve(struct model *model, struct thread *thread, uintptr_t handle,
                   stack_entry *bound);

/* After the driver has bound a handle that did not resolve for good. An unknown one is adopted,
 * but stays out of the log until something needs it. */
struct context *binds_adopt(struct model *model, struct thread *thread, uintptr_t handle,
                            stack_entry bound);

/* Makes the top of the shadow stack agree with the driver, which says that `handle` is current. */
void track_sync_with_driver(struct model *model, struct thread *thread, uintptr_t handle);

/* Lock-free: another thread on which this thread's current context is current too. */
struct thread *binds_find_sharer(struct model *model, struct thread *thread);
void binds_check_sharing(struct model *model, struct thread *thread);

/* Lock-free: after a push, is the stack deep, and much of it from this same call? */
bool binds_keep_growing(const struct thread *thread);
void binds_report_growth(struct model *model, struct thread *thread);

/* Lock-free: may popping this slot be a mismatch? If so, check it before thread_pop. */
bool binds_may_mismatch(const struct stack_slot *slot);
void binds_check_pop(struct model *model, struct thread *thread, stack_entry bound);
void binds_report_empty_pop(struct model *model, struct thread *thread, stack_entry bound);
void binds_popped_by_destroy(struct model *model, struct thread *thread, const struct event *event,
                             enum op op);

enum left_at {
    LEFT_AT_THREAD_END,
    LEFT_AT_EXIT,
    LEFT_ON_RUNNING_THREAD /* at exit, on a thread that may be between a push and its pop */
};

void binds_check_left_pushed(struct model *model, struct thread *thread, enum left_at when);

struct finding;

/* Tells what emptied the thread's stack, and blames it. False if nothing did. */
bool finding_add_emptied(struct finding *finding, struct thread *thread);
