/* The bridge to CUPTI, for its IDs only: it never subscribes or finalizes. Call it in the guard,
 * without the lock, and only about handles that are alive. */
#pragma once

#include "lib/model/model.h"

/* Fills in the CUPTI fields, or `cupti_missing`. */
void cupti_identify(uintptr_t context, struct identity *identity);

/* Whether cupti_resource_id can answer for this kind. Lock-free, and needs no guard. */
bool cupti_knows(enum handle_kind kind);
int64_t cupti_resource_id(enum handle_kind kind, uintptr_t handle);
