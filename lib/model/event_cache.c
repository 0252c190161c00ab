#include "lib/recent.h"

#include "lib/resources.h"

enum {
    CLAIMED = 1 /* in a slot's handle: keeps its thread from refilling it while it is read */
};

static void flush(struct model *model, const struct thread *thread, struct recent_event *slot) {
    uintptr_t handle = RELAXED_LOAD(slot->handle);
    if (!handle || !atomic_compare_exchange_strong(&slot->handle, &handle, CLAIMED))
        return;
    struct level level = {0};
    struct event made = thread_event(thread, slot->made);
    struct resource *added;
    level_bind(&level, slot->context, slot->bound);
    made.call = slot->call->name;
    resource_add(model, &level, HANDLE_EVENT, handle, &(struct inputs){0}, &made, &added);
    atomic_store(&slot->handle, 0);
}

void recent_flush_thread(struct model *model, struct thread *thread) {
    for (unsigned i = 0; i < RECENT_SLOTS; i++)
        flush(model, thread, &thread->recent[i]);
}

void recent_flush_handle(struct model *model, uintptr_t handle) {
    FOR_EACH_THREAD (model, thread) {
        struct recent_event *slot = recent_slot(thread, handle);
        if (RELAXED_LOAD(slot->handle) == handle)
            flush(model, thread, slot);
    }
}

void recent_flush_all(struct model *model) {
    FOR_EACH_THREAD (model, thread)
        recent_flush_thread(model, thread);
}
