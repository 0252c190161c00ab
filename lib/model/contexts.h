/* The table of contexts: their beginning and their first work. */
#pragma once

#include "lib/model/context_log.h"
#include "lib/model/context_lookup.h"

extern const struct identity unknown_identity;

/* A new context, not yet in the log. It takes its handle over from any older one. */
struct context *context_add(struct model *model, enum context_kind kind, int device,
                            uintptr_t handle, const struct event *event, int64_t cost);
void context_set_handle(struct model *model, struct context *context, uintptr_t handle);
void context_release_handle(struct model *model, struct context *context);

/* Before its first work or its end: takes it out of the count of idle contexts. */
void context_stop_idling(struct model *model, const struct context *context);

void context_identify(struct model *model, struct context *context,
                      const struct identity *identity);
void context_mark_worked(struct model *model, struct context *context);

stack_entry context_entry(const struct context *context, stack_entry bound);
const char *context_how_ended(const struct context *context);

static inline struct context *primary_if_active(const struct device *device) {
    return device->primary && device->primary->state == CONTEXT_ALIVE ? device->primary : NULL;
}
