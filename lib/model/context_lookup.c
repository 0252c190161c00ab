#include "lib/model/context_lookup.h"

struct context *context_by_id(const struct model *model, uint32_t id) {
    struct context *context;
    HASH_FIND(by_id, model->contexts.by_id, &id, sizeof id, context);
    return context;
}

struct context *context_by_handle(const struct model *model, uintptr_t handle) {
    struct context *context;
    HASH_FIND(by_handle, model->contexts.by_handle, &handle, sizeof handle, context);
    return context;
}

struct context *context_by_green_handle(const struct model *model, uintptr_t handle) {
    struct context *found = context_by_handle(model, handle);
    if (found && found->green_handle == handle)
        return found;
    /* cuda.h does not promise that a converted context has its green handle's address. */
    found = NULL;
    for (struct context *context = model->contexts.by_id; handle && context;
         context = context->by_id.next)
        if (context->green_handle == handle)
            found = context;
    return found;
}

struct context *context_of_slot(const struct model *model, const struct stack_slot *slot) {
    struct context *named = context_by_id(model, entry_context(RELAXED_LOAD(slot->bound)));
    if (named && named->kind != CONTEXT_PRIMARY && !named->adopted)
        return named;
    struct context *newest = context_by_handle(model, RELAXED_LOAD(slot->handle));
    return newest && newest->kind == CONTEXT_PRIMARY ? newest : named;
}

struct context *context_resource_owner(const struct model *model, struct context *context) {
    return context && context->kind == CONTEXT_GREEN ? context_by_id(model, context->primary)
                                                     : context;
}
