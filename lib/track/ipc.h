/* IPC handles that are made, opened and refused. */
#pragma once

#include "lib/model/call_record.h"
#include "lib/model/shares.h"

/* `handle` is the address of a CUipcMemHandle or a CUipcEventHandle. Never 0. */
uint64_t ipc_digest(uintptr_t handle);

/* `share` lacks only its context. */
void track_share(struct model *model, struct thread *thread, struct share *share);

/* Returns whether it has explained the failure. */
bool track_ipc_failure(struct model *model, struct thread *thread, const struct failure *failure);
