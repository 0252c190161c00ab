/* Which threads have bound which context, so that ending or sharing one need not look at the rest.
 * A thread that has since unbound it, or ended, still counts: the caller reads the stacks. */
#pragma once

#include "lib/model/model.h"

/* Gives a new thread record its index. False without memory. */
bool binders_add_record(struct model *model, struct thread *thread);

/* Before the thread's stack first holds the context, which may be NULL. */
void binders_add(struct model *model, struct context *context, struct thread *thread);

/* For a record that turns out to be, or to stand for, the primary of this GPU. */
void binders_move_to_primary(struct context *context, struct device *device);

void binders_free(struct binders *binders);

/* The binder after `last`, or with NULL the first. NULL after the last one. */
struct thread *binders_next(struct model *model, struct context *context,
                            const struct thread *last);

/* Lock-free: another thread on which this thread's current green context is current too. */
struct thread *binders_find_sharer(struct model *model, struct thread *thread);

#define FOR_EACH_BINDER(model, context, each) \
    for (struct thread * (each) = NULL; ((each) = binders_next(model, context, each));)
