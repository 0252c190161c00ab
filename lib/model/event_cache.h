/* The events that a thread made last. Many are destroyed within moments, by the same thread, and
 * so never take the lock. The rest move to the table of resources when their slot is wanted, or
 * when anyone needs to know them: before a context ends, and when a call fails. */
#pragma once

#include "lib/model/shadow_stack.h"

static inline struct cached_event *event_cache_slot(struct thread *thread, uintptr_t handle) {
    return &thread->resources
                .event_cache[((handle * 0x9e3779b97f4a7c15ULL) >> 48) % EVENT_CACHE_SLOTS];
}

/* Lock-free. False if the event must go to the table. */
static inline bool event_cache_add(struct model *model, struct thread *thread, uintptr_t handle,
                                   const struct call *call, stack_entry made) {
    struct cached_event *slot = event_cache_slot(thread, handle);
    if (atomic_load_explicit(&slot->handle, memory_order_acquire) ||
        model_maybe_dead(model, handle))
        return false;
    const struct stack_slot *top = thread_top(thread);
    slot->call = call;
    slot->made = made;
    slot->bound = RELAXED_LOAD(top->bound);
    slot->context = RELAXED_LOAD(top->handle);
    atomic_store_explicit(&slot->handle, handle, memory_order_release);
    return true;
}

/* Lock-free. False if the event is not, or no longer, among this thread's. */
static inline bool event_cache_remove(struct thread *thread, uintptr_t handle) {
    struct cached_event *slot = event_cache_slot(thread, handle);
    return RELAXED_LOAD(slot->handle) == handle &&
           atomic_compare_exchange_strong(&slot->handle, &handle, 0);
}

/* Lock-free. Undoes event_cache_remove, which leaves the rest of the slot as it was. */
static inline void event_cache_restore(struct thread *thread, uintptr_t handle) {
    struct cached_event *slot = event_cache_slot(thread, handle);
    if (!RELAXED_LOAD(slot->handle))
        atomic_store_explicit(&slot->handle, handle, memory_order_release);
}

/* These move events to the table, and write no record. Without memory an event goes unknown. */
void event_cache_flush_thread(struct model *model, struct thread *thread);
void event_cache_flush_handle(struct model *model, uintptr_t handle);
void event_cache_flush_all(struct model *model);
