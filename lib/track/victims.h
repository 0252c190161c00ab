/* The libraries whose allocations another library's reset has freed. Nothing tells them, and no
 * call need fail, so their later work is watched: reset-in-use as a warning. */
#pragma once

#include "lib/model/call_record.h"

/* Before the primary's resources die. While there are victims, the follower of resources sees
 * every kernel and copy. */
void track_reset_victims(struct model *model, const struct lifecycle_call *call,
                         struct context *primary);

/* Lock-free. False if the library with this ID is no victim. */
bool victims_may_include(struct model *model, unsigned library);

/* The library of `event` has run a kernel or a copy, or has allocated. */
void track_victim_worked(struct model *model, struct thread *thread, const struct inputs *inputs,
                         const struct event *event);
void track_victim_allocated(struct model *model, const struct event *made, int device);

/* A launch was given a pointer into this dead allocation. */
void track_lost_memory_used(struct model *model, const struct resource *dead,
                            const struct event *launch);
