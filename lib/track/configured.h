/* Calls that set something inside a context, and the launches that rely on it: lost-in-reset. */
#pragma once

#include "lib/model/call_record.h"

/* `device` is UNKNOWN for a value that is set in the function's context, or else the current one.
 */
void track_attribute_set(struct model *model, struct thread *thread, uintptr_t function,
                         int attribute, int value, int device, const struct event *event);

void track_variable_found(struct model *model, uintptr_t address, const char *name);

/* A copy or memset to `address`, and a launch that the driver accepted. With a NULL `event` they
 * return whether they need one, so that a caller need not unwind before it knows. */
bool track_written(struct model *model, uintptr_t address, const struct event *event);
bool track_launch_after_loss(struct model *model, struct thread *thread,
                             const struct inputs *inputs, const struct event *event);

/* At least for the first launch of each function or kernel. */
void track_kernel_launched(struct model *model, uintptr_t function);

/* Returns whether it has explained the failure. */
bool track_configured_failure(struct model *model, struct thread *thread,
                              const struct failure *failure);
