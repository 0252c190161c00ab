/* The check on a call that ran out of memory. It needs the lock. */
#pragma once

#include "lib/model/call_record.h"

/* The thread's `status.shortage` must be this failure's. */
void report_out_of_memory(struct model *model, struct thread *thread,
                          const struct failure *failure);
