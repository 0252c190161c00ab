/* Pinned and managed memory that a context's end takes away. The program's own code faults on it,
 * where the shim sees nothing. So the log says what was taken, and the viewer, which knows how the
 * process ended, draws the conclusion. */
#pragma once

#include "lib/model/model.h"

/* Before the context's resources die. Writes one record for each pair of stacks. */
void host_memory_log_loss(struct model *model, struct context *context);
