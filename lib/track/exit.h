/* The end of the process: what is left, and the log's last records. */
#pragma once

#include "lib/model/model.h"

/* `thread` is the one that exits, or NULL if it never called CUDA. */
/* Logs the contexts and references that busy stacks have held back. */
void track_catch_up(struct model *model);

void track_exit(struct model *model, struct thread *thread, int status);
