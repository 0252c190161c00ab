#include "lib/model/contexts.h"

#include "lib/model/binders.h"

const struct identity unknown_identity = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, NULL};

stack_entry context_entry(const struct context *context, stack_entry bound) {
    bound = entry_without_context(bound);
    if (!context)
        return bound;
    bool owned = context->kind != CONTEXT_PRIMARY && !context->adopted;
    return bound | (stack_entry)context->id << BOUND_CONTEXT_SHIFT | (owned ? BOUND_OWNED : 0) |
           (context->watched ? BOUND_WATCHED : 0);
}

const char *context_how_ended(const struct context *context) {
    if (context->kind != CONTEXT_PRIMARY)
        return "destroyed";
    return context->ended.call && strstr(context->ended.call, "Reset") ? "reset" : "released";
}

void context_release_handle(struct model *model, struct context *context) {
    if (!HASH_HOLDS(by_handle, context))
        return;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see that uthash holds it
    HASH_DELETE(by_handle, model->contexts.by_handle, context);
    HASH_FORGET(by_handle, context);
    if (context_has_ended(context))
        model_count_dead(model, context->handle, -1);
}

void context_set_handle(struct model *model, struct context *context, uintptr_t handle) {
    context_release_handle(model, context);
    context->handle = handle;
    struct context *older = context_by_handle(model, handle);
    if (older && older->adopted && context->kind == CONTEXT_PRIMARY)
        binders_move_to_primary(older, &model->devices[context->device]);
    if (older)
        context_release_handle(model, older);
    if (handle)
        HASH_ADD(by_handle, model->contexts.by_handle, handle, sizeof handle, context);
    model_advance(model);
}

void context_stop_idling(struct model *model, const struct context *context) {
    if (!context->worked && !context_has_ended(context))
        RELAXED_STORE(model->idle_contexts, RELAXED_LOAD(model->idle_contexts) - 1);
}

struct context *context_add(struct model *model, enum context_kind kind, int device,
                            uintptr_t handle, const struct event *event, int64_t cost) {
    struct context *context = memory_get(sizeof *context);
    if (context) {
        do
            model->contexts.last_id = model->contexts.last_id % MAX_CONTEXT_ID + 1;
        while (context_by_id(model, model->contexts.last_id));
        *context = (struct context){.id = model->contexts.last_id,
                                    .kind = kind,
                                    .device = device,
                                    .identity = unknown_identity,
                                    .created = *event,
                                    .create_cost = cost};
        HASH_ADD(by_id, model->contexts.by_id, id, sizeof context->id, context);
    }
    if (!context || !HASH_HOLDS(by_id, context)) {
        memory_put(context, sizeof *context);
        model_out_of_memory(model);
        /* A dead context at this address must not be blamed for the use of the new one. */
        if ((context = context_by_handle(model, handle)))
            context_release_handle(model, context);
        model_advance(model);
        return NULL;
    }
    DL_APPEND(model->contexts.alive, context);
    context_set_handle(model, context, handle);
    RELAXED_STORE(model->idle_contexts, RELAXED_LOAD(model->idle_contexts) + 1);
    return context;
}

void context_identify(struct model *model, struct context *context,
                      const struct identity *identity) {
    if (!context)
        return;
    int sm_count = context->identity.sm_count;
    context->identity = *identity;
    if (identity->sm_count == UNKNOWN)
        context->identity.sm_count = sm_count;
    context_log_identity(model, context);
}

static void mark_one(struct model *model, struct context *context) {
    if (!context || context->worked || context_has_ended(context))
        return;
    context_stop_idling(model, context);
    context->worked = true;
    context->worked_at = model->host.now();
    struct device *device = model_device(model, context->device);
    if (device)
        device->worked = true;
    context_log_work(model, context);
}

void context_mark_worked(struct model *model, struct context *context) {
    mark_one(model, context);
    mark_one(model, context_resource_owner(model, context));
}
