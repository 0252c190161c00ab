#include "lib/track/resources.h"

#include "lib/model/event_cache.h"
#include "lib/model/shadow_stack.h"

bool track_made(struct model *model, struct thread *thread, const struct call *call,
                const struct inputs *inputs, const struct outputs *outputs, uintptr_t handle,
                const struct event *made, int64_t cupti_id) {
    struct resource *resource;
    bool enough_memory =
        resource_add(model, thread_top(thread), outputs->kind, handle, inputs, made, &resource);
    if (resource) {
        resource->size = outputs->size;
        resource->cupti_id = cupti_id;
        if ((call->flags & CALL_QUERY) && !inputs->count)
            resource_mark_from_library(model, resource);
    }
    return enough_memory;
}

struct freed track_before_free(struct model *model, const struct call *call, uintptr_t first) {
    enum handle_kind kind = (enum handle_kind)call->roles[0].role;
    if (call->flags & CALL_UNLOADS)
        return resources_unload_library(model);
    if (kind == HANDLE_NONE || first <= LAST_DEFAULT_STREAM)
        return (struct freed){0};
    if (kind == HANDLE_EVENT && !resource_find(model, first))
        event_cache_flush_handle(model, first);
    return resource_free(model, first);
}
