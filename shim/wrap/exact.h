/* Exact faults. After each launch the GPU writes a marker into our memory, so the launch that
 * faulted is the first without one. A core dump then says where in the kernel, and which of several
 * streams or of a graph's kernels it was. All of these are for outside the guard. */
#pragma once

#include "shim/wrap/history.h"

void exact_mark_launch(struct launches *launches, struct thread *thread,
                       struct launch_record *record);

/* The GPU runs on after a dump, so markers count only as they were seen before it. This watches
 * them for as long as the call would have waited. */
void exact_before_wait(struct launches *launches, const struct call *call, const struct wait *wait);

/* For a wait that the driver let succeed: the error that it would have had without a dump, or 0. */
int exact_hidden_error(const struct call *call, const struct wait *wait, uintptr_t first_argument);

/* In the guard, without the lock: takes a last look, and names the dump in the failure. */
void exact_explain(struct failure *failure);
