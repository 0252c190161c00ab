/* rule-violation: CTXSAN_DEVICES, CTXSAN_FORBID and CTXSAN_MAX_CONTEXTS, checked before the call.
 */
#pragma once

#include "lib/model/model.h"

void rules_check_init(struct model *model, const struct event *event);
void rules_check_context(struct model *model, const struct event *event, int device);
