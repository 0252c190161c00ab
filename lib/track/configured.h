#pragma once

#include "lib/model/call_record.h"

/* Returns whether it has explained the failure. */
bool track_configured_failure(struct model *model, struct thread *thread,
                              const struct failure *failure);
