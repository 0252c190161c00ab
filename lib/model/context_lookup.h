/* How to find a context, alive or remembered. Each gives NULL if there is none. */
#pragma once

#include "lib/model/model.h"

struct context *context_by_id(const struct model *model, uint32_t id);
struct context *context_by_handle(const struct model *model, uintptr_t handle);
struct context *context_by_green_handle(const struct model *model, uintptr_t handle);

/* What a stack entry means now: a primary's entries follow its newest generation. */
struct context *context_of_slot(const struct model *model, const struct stack_slot *slot);

/* The context that owns what is made under this one: a green context's primary, else itself. */
struct context *context_resource_owner(const struct model *model, struct context *context);

static inline bool context_has_ended(const struct context *context) {
    return context && context->state == CONTEXT_ENDED;
}
