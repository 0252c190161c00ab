#include "lib/model/event_cache.h"

#include "lib/model/resources.h"

enum {
    CLAIMED = 1 /* in a slot's handle: keeps its thread from refilling it while it is read */
};

static void flush(struct model *model, const struct thread *thread, struct cached_event *slot) {
    uintptr_t handle = RELAXED_LOAD(slot->handle);
    if (!handle || !atomic_compare_exchange_strong(&slot->handle, &handle, CLAIMED))
        return;
    struct stack_slot current = {0};
    struct event made = thread_event(thread, slot->made);
    struct resource *added;
    slot_bind(&current, slot->context, slot->bound);
    made.call = slot->call->name;
    resource_add(model, &current, HANDLE_EVENT, handle, &(struct inputs){0}, &made, &added);
    atomic_store(&slot->handle, 0);
}

void event_cache_flush_thread(struct model *model, struct thread *thread) {
    for (unsigned i = 0; i < EVENT_CACHE_SLOTS; i++)
        flush(model, thread, &thread->resources.event_cache[i]);
}

void event_cache_flush_handle(struct model *model, uintptr_t handle) {
    FOR_EACH_THREAD (model, thread) {
        struct cached_event *slot = event_cache_slot(thread, handle);
        if (RELAXED_LOAD(slot->handle) == handle)
            flush(model, thread, slot);
    }
}

void event_cache_flush_all(struct model *model) {
    FOR_EACH_THREAD (model, thread)
        event_cache_flush_thread(model, thread);
}
