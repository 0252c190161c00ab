/* The end of a context, and of all that it owns. */
#pragma once

#include "lib/model/model.h"

void context_end(struct model *model, struct context *context, const struct event *event,
                 int64_t cost, bool refused);

/* Forgets a context, dead or not. */
void context_discard(struct model *model, struct context *context);
