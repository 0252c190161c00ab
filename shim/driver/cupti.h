/* The bridge to CUPTI, for its IDs only: it never subscribes or finalizes. Call it in the guard,
 * without the lock, and only about handles that are alive. */
#pragma once

#include "lib/model/model.h"

/* Fills in the CUPTI fields, or `cupti_missing`. */
void cupti_identify(uintptr_t context, struct identity *identity);

/* The ID to keep of something new: CUPTI's if it is asked at once, else the driver's equal one for
 * a stream. cupti_knows says whether there is any; it is lock-free, and needs no guard. */
bool cupti_knows(enum handle_kind kind);
int64_t cupti_resource_id(enum handle_kind kind, uintptr_t handle);

/* CUPTI's own, once it has answered about a context. */
int64_t cupti_ask_resource_id(enum handle_kind kind, uintptr_t handle);
