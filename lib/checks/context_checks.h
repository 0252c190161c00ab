/* The checks on opening and ending contexts. They need the lock. */
#pragma once

#include "lib/model/call_record.h"

void report_double_destroy(struct model *model, const struct event *event, struct context *context);

void report_null_destroy(struct model *model, const struct event *event);
void report_invalid_destroy(struct model *model, const struct event *event,
                            struct context *context);

void report_refused_release(struct model *model, const struct lifecycle_call *call,
                            const struct reference *own);
void report_unearned_release(struct model *model, const struct lifecycle_call *call);

/* `context->ended` is the call. `pops` says that it takes the context off the caller's top. */
void check_destroy_while_current(struct model *model, struct thread *caller,
                                 struct context *context, bool pops);
void check_primary_while_current(struct model *model, struct thread *caller,
                                 struct context *primary, const struct event *event, bool reset);

/* CTXSAN_DEVICES, CTXSAN_FORBID and CTXSAN_MAX_CONTEXTS, before the call. */
void check_init_rules(struct model *model, const struct event *event);
bool check_context_rules(struct model *model, const struct event *event, int device);

/* After it, unless the second has returned that there were too many contexts already: other threads
 * may have opened theirs meanwhile. */
void check_opened_count(struct model *model, const struct event *event,
                        const struct context *opened);
