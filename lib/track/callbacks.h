/* Calls that the driver refuses because they come from a function that it called. */
#pragma once

#include "lib/model/call_record.h"

/* Returns whether it has explained the failure. */
bool track_callback_failure(struct model *model, struct thread *thread,
                            const struct failure *failure);
