/* The checks on what a context owns. They need the lock. */
#pragma once

#include "lib/model/call_record.h"

/* `thread` is given when the context was used by being current there. */
void report_dead_context(struct model *model, const char *role, const struct event *event,
                         struct context *context, struct thread *thread);
void report_dead_resource(struct model *model, const struct event *event,
                          const struct resource *resource, const struct inputs *inputs);

void check_green_streams(struct model *model, const struct event *event, struct context *green);

void report_refused_reset(struct model *model, const struct lifecycle_call *call);
void check_reset_in_use(struct model *model, const struct lifecycle_call *call,
                        struct context *primary);

/* `allocations` is how many the reset took from the maker of `memory`, or 0 if the work was given a
 * pointer into `memory` itself. */
void report_work_after_reset(struct model *model, const struct event *work, struct context *context,
                             const struct resource *memory, unsigned allocations);

struct setting;
void report_lost_attribute(struct model *model, const struct failure *failure,
                           struct context *context, const struct setting *setting,
                           const char *what);
void report_lost_variable(struct model *model, const struct event *launch, struct context *context,
                          const struct setting *variable);

/* Returns whether the handles belong to different contexts. */
bool explain_wrong_context(struct model *model, struct thread *thread,
                           const struct failure *failure);
