/* The flags of primary contexts: what was asked for, and what the driver kept. */
#pragma once

#include "lib/model/call_record.h"

void setup_flags_set(struct device *device, unsigned flags, const struct event *event);
void setup_primary_ended(struct device *device, const struct event *event);

/* Whether the driver should be asked for the flags of a primary that has just become active. */
bool setup_flags_may_be_lost(const struct device *device);
void setup_flags_found(struct device *device, unsigned flags);

/* Returns whether it has explained the failure. */
bool track_setup_failure(struct model *model, struct thread *thread, const struct failure *failure);
