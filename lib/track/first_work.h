/* A context's first kernel or copy, which is when several checks can tell. */
#pragma once

#include "lib/model/model.h"

/* Whether track_first_work needs to see work in this context, which may be NULL. */
bool first_work_matters(const struct model *model, const struct context *context);

/* Before the context is marked as having worked. */
void track_first_work(struct model *model, struct thread *thread, struct context *context,
                      const struct event *event);
