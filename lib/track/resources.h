/* Calls that hand out or free what a context owns. */
#pragma once

#include "lib/model/call_record.h"
#include "lib/model/resources.h"

/* `handle` is one of the call's outputs. False without memory. */
bool track_made(struct model *model, struct thread *thread, const struct call *call,
                const struct inputs *inputs, const struct outputs *outputs, uintptr_t handle,
                const struct event *made, int64_t cupti_id);

/* A getter has handed out something that was made elsewhere, perhaps out of our sight. */
void track_handed_out(struct model *model, struct thread *thread, uintptr_t handle);

/* The driver says that a function which is on no record is of this module. */
void track_unseen_function(struct model *model, struct thread *thread, uintptr_t function,
                           uintptr_t module);

/* The failures that only their handles explain. Returns whether it has. */
bool track_resource_failure(struct model *model, struct thread *thread,
                            const struct failure *failure);

/* Before a call that frees or unloads `first`. resources_finish_free must follow. */
struct freed track_before_free(struct model *model, const struct call *call, uintptr_t first);
