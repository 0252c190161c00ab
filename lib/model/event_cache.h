/* The events that a thread made last. Many are destroyed within moments, by the same thread, and
 * so never take the lock. The rest move to the table of resources when their slot is wanted, or
 * when anyone needs to know them: before a context ends, and when a call fails. */
#pragma once

#include "lib/threads.h"

static inline struct recent_event *recent_slot(struct thread *thread, uintptr_t handle) {
    return &thread->recent[((handle * 0x9e3779b97f4a7c15ULL) >> 48) % RECENT_SLOTS];
}

/* Lock-free. False if the event must go to the table. */
static inline bool recent_add(struct model *model, struct thread *thread, uintptr_t handle,
                              const struct call *call, binding made) {
    struct recent_event *slot = recent_slot(thread, handle);
    if (atomic_load_explicit(&slot->handle, memory_order_acquire) || model_suspects(model, handle))
        return false;
    const struct level *top = thread_top(thread);
    slot->call = call;
    slot->made = made;
    slot->bound = RELAXED_LOAD(top->bound);
    slot->context = RELAXED_LOAD(top->handle);
    atomic_store_explicit(&slot->handle, handle, memory_order_release);
    return true;
}

/* Lock-free. False if the event is not, or no longer, among this thread's. */
static inline bool recent_remove(struct thread *thread, uintptr_t handle) {
    struct recent_event *slot = recent_slot(thread, handle);
    return RELAXED_LOAD(slot->handle) == handle &&
           atomic_compare_exchange_strong(&slot->handle, &handle, 0);
}

/* Lock-free. Undoes recent_remove, which leaves the rest of the slot as it was. */
static inline void recent_restore(struct thread *thread, uintptr_t handle) {
    struct recent_event *slot = recent_slot(thread, handle);
    if (!RELAXED_LOAD(slot->handle))
        atomic_store_explicit(&slot->handle, handle, memory_order_release);
}

/* These move events to the table, and write no record. Without memory an event goes unknown. */
void recent_flush_thread(struct model *model, struct thread *thread);
void recent_flush_handle(struct model *model, uintptr_t handle);
void recent_flush_all(struct model *model);
