#include "lib/model/event_cache.h"

#include "lib/model/resources.h"

static void flush(struct model *model, size_t slot) {
    struct event_cache *cache = &model->resources.event_cache;
    uintptr_t handle = RELAXED_LOAD(cache->handles[slot]);
    if (handle <= EVENT_CLAIMED || !event_cache_claim(cache, slot, handle))
        return;
    const struct cached_event *event = &cache->events[slot];
    struct event made = entry_event(&event->who, event->made);
    made.call = event->call;
    made.label = event->label;
    struct stack_slot current = {0};
    struct resource *added;
    slot_bind(&current, event->context, event->bound);
    resource_add(model, &current, HANDLE_EVENT, handle, &(struct inputs){0}, &made, &added);
    event_cache_release(cache, slot, 0);
}

void event_cache_flush_handle(struct model *model, uintptr_t handle) {
    size_t slot = event_cache_slot(handle);
    if (RELAXED_LOAD(model->resources.event_cache.handles[slot]) == handle)
        flush(model, slot);
}

void event_cache_make_room(struct model *model, uintptr_t handle) {
    flush(model, event_cache_slot(handle));
}

void event_cache_flush_all(struct model *model) {
    for (size_t slot = 0; slot < EVENT_CACHE_SLOTS; slot++)
        flush(model, slot);
}
