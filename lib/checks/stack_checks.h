/* The checks on the shape of a thread's context stack. They need the lock. */
#pragma once

#include "lib/model/call_record.h"

enum left_at {
    LEFT_AT_THREAD_END,
    LEFT_AT_EXIT,
    LEFT_ON_RUNNING_THREAD /* at exit, on a thread that may be between a push and its pop */
};

void report_growing_stack(struct model *model, struct thread *thread);
void check_left_pushed(struct model *model, struct thread *thread, enum left_at when);

void report_empty_pop(struct model *model, struct thread *thread, stack_entry bound);

void check_mismatched_pop(struct model *model, struct thread *thread, stack_entry bound);

bool green_sharing_is_forbidden(const struct model *model);
void check_green_shared(struct model *model, struct thread *thread);

void check_clobbered(struct model *model, struct thread *thread, const struct event *event);
