/* Memory: a call that ran out of it, and what is held at exit. */
#pragma once

#include "lib/model/call_record.h"

/* Returns whether it has explained the failure. */
bool track_memory_failure(struct model *model, struct thread *thread,
                          const struct failure *failure);

void track_memory_exit(struct model *model);
