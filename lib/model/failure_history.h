/* The `failed` records, by which a report knows the last call that failed before a bad ending. */
#pragma once

#include "lib/model/model.h"

/* `finding` explains the failure, or is 0. */
void failure_history_add(struct model *model, const struct event *event, int result,
                         uint32_t finding);

/* At exit. */
void failure_history_flush(struct model *model);
