#include "lib/track/resources.h"

#include "lib/checks/use_checks.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/shadow_stack.h"
#include "lib/track/victims.h"

bool track_made(struct model *model, struct thread *thread, const struct call *call,
                const struct inputs *inputs, const struct outputs *outputs, uintptr_t handle,
                const struct event *made, int64_t cupti_id) {
    struct resource *resource;
    bool enough_memory =
        resource_add(model, thread_top(thread), outputs->kind, handle, inputs, made, &resource);
    if (!resource)
        return enough_memory;
    resource->cupti_id = cupti_id;
    resource->global = resource_is_memory(resource) && (call->flags & CALL_QUERY);
    if (outputs->name)
        resource->name = hash_bytes(outputs->name, strlen(outputs->name));
    else if (outputs->kind == HANDLE_LIBRARY)
        resource->name = ++model->resources.libraries_loaded;
    else if (outputs->kind == HANDLE_KERNEL) /* enumerated */
        resource->name = hash_handle(handle);
    resource_set_size(model, resource, outputs->size);
    if (resource_is_memory(resource) && !resource->global)
        track_victim_allocated(model, made, context_by_id(model, resource->context)->device);
    if (outputs->kind == HANDLE_EVENT) /* or events that live long would fill the cache */
        event_cache_make_room(model, handle);
    return true;
}

/* A record at its address may be of a context that another thread is ending. That is known of a
 * created context. Of a primary it is not, so there the caller must be working in it. */
void track_handed_out(struct model *model, struct thread *thread, uintptr_t handle) {
    struct resource *resource = resource_find(model, handle);
    const struct context *owner = resource ? context_by_id(model, resource->context) : NULL;
    struct context *current = context_of_slot(model, thread_top(thread));
    if (owner &&
        (owner->state != CONTEXT_ALIVE || (owner->kind == CONTEXT_PRIMARY && current &&
                                           owner != context_resource_owner(model, current))))
        resource_forget(model, resource);
}

void track_unseen_function(struct model *model, struct thread *thread, uintptr_t function,
                           uintptr_t module) {
    const struct inputs inputs = {.count = 1, .items = {{HANDLE_MODULE, module}}};
    const struct resource *parent = resource_of_input(model, thread_top(thread), inputs.items);
    struct resource *added = NULL;
    if (parent && !parent->dead && !resource_find(model, function))
        resource_add(model, thread_top(thread), HANDLE_FUNCTION, function, &inputs, &parent->made,
                     &added);
    if (added)
        added->unseen = true;
}

/* Most calls give 400 for handles of two contexts. These have other words for it. */
static bool is_refused_across_contexts(const struct failure *failure) {
    if (failure->result == RESULT_PEER_ACCESS_NOT_ENABLED)
        return inputs_first(&failure->inputs, HANDLE_ARRAY) ||
               inputs_first(&failure->inputs, HANDLE_MIPMAP);
    return failure->result == RESULT_INVALID_VALUE &&
           !strcmp(failure->event.call, "cuStreamCopyAttributes");
}

bool track_resource_failure(struct model *model, struct thread *thread,
                            const struct failure *failure) {
    /* Its address may be a new function's, so only a failure shows that it was the dead one. */
    const struct resource *function =
        resource_find(model, inputs_first(&failure->inputs, HANDLE_FUNCTION));
    if (function && function->dead && function->unseen &&
        model_library(model, &function->made) == model_library(model, &failure->event) &&
        (failure->result == RESULT_INVALID_HANDLE || failure->result == RESULT_INVALID_CONTEXT ||
         failure->result == RESULT_CONTEXT_IS_DESTROYED)) {
        report_dead_resource(model, &failure->event, function, &failure->inputs);
        return true;
    }
    return is_refused_across_contexts(failure) && explain_wrong_context(model, thread, failure);
}

struct freed track_before_free(struct model *model, const struct call *call, uintptr_t first) {
    enum handle_kind kind = (enum handle_kind)call->roles[0].role;
    if (call->flags & CALL_UNLOADS)
        return resources_unload_library(model, first);
    if (handle_is_numbered(kind))
        return resource_free(model, resource_of_input(model, thread_top(model->host.this_thread()),
                                                      &(struct input){kind, first}));
    if (kind == HANDLE_NONE || first <= LAST_DEFAULT_STREAM)
        return (struct freed){0};
    if (kind == HANDLE_EVENT)
        event_cache_flush_handle(model, first);
    return resource_free(model, resource_find(model, first));
}
