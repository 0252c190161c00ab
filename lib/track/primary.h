/* Retaining, releasing and resetting primary contexts.
 *
 * Calls on several threads may return in another order than the driver took them. So a primary
 * is not ended while a retain is under way, and each retain settles by the driver's ID whether it
 * got the old generation or a new one. `call->device` must be in range. */
#pragma once

#include "lib/model/call_record.h"

void primary_before_retain(struct model *model, struct lifecycle_call *call);

/* Returns the primary's ID if its identity is still to be learnt, and 0 otherwise. */
uint32_t primary_after_retain(struct model *model, const struct lifecycle_call *call,
                              int64_t driver_id);

void primary_before_release(struct model *model, struct lifecycle_call *call);
void primary_after_release(struct model *model, const struct lifecycle_call *call);

void primary_before_reset(struct model *model, struct lifecycle_call *call);

/* The unsuffixed reset, which the runtime calls, also `drops` a reference. */
void primary_after_reset(struct model *model, const struct lifecycle_call *call, bool drops);

/* A green context holds a reference. The first returns the primary's ID. */
uint32_t primary_add_green(struct model *model, const struct lifecycle_call *call);
void primary_remove_green(struct model *model, const struct lifecycle_call *call, int ordinal);
