/* The checks on how a GPU was set up and chosen. They need the lock. `work` is a context's first
 * kernel or copy. */
#pragma once

#include "lib/model/call_record.h"

void report_refused_flags(struct model *model, const struct failure *failure, int ordinal,
                          unsigned flags);
void check_lost_flags(struct model *model, struct context *primary, const struct event *work);

/* When the context has been opened, and again before its first work. */
void check_second_context(struct model *model, struct context *context, bool works);

void check_green_overlap(struct model *model, struct context *green);

void check_implicit_device(struct model *model, struct thread *thread, struct context *primary,
                           const struct event *work);

/* Whether a primary with the flags `actual` has all that `wanted` asks for. */
bool flags_are_met(unsigned wanted, unsigned actual);
