/* The newest events, of all threads. Many are destroyed within moments, and so never take the lock.
 * The rest move to the table of resources when their slot is wanted, or when anyone needs to know
 * them: before a context ends, and when a call fails. */
#pragma once

#include "lib/model/shadow_stack.h"

enum {
    EVENT_CLAIMED = 1 /* in place of a handle, while its event is written or read */
};

static inline size_t event_cache_slot(uintptr_t handle) {
    return (hash_handle(handle) >> 48) % EVENT_CACHE_SLOTS;
}

static inline bool event_cache_claim(struct event_cache *cache, size_t slot, uintptr_t expected) {
    return RELAXED_LOAD(cache->handles[slot]) == expected &&
           atomic_compare_exchange_strong(&cache->handles[slot], &expected, EVENT_CLAIMED);
}

static inline void event_cache_release(struct event_cache *cache, size_t slot, uintptr_t handle) {
    atomic_store_explicit(&cache->handles[slot], handle, memory_order_release);
}

/* Lock-free. False if the event must go to the table. */
static inline bool event_cache_add(struct model *model, struct thread *thread, uintptr_t handle,
                                   const struct call *call, stack_entry made) {
    const struct stack_slot *top = thread_top(thread);
    struct event_cache *cache = thread->resources.event_cache = &model->resources.event_cache;
    size_t slot = event_cache_slot(handle);
    if (model_maybe_dead(model, handle) || !event_cache_claim(cache, slot, 0))
        return false;
    cache->events[slot] = (struct cached_event){.call = call->name,
                                                .made = made,
                                                .bound = RELAXED_LOAD(top->bound),
                                                .who = thread->who,
                                                .label = RELAXED_LOAD(thread->label),
                                                .context = RELAXED_LOAD(top->handle)};
    event_cache_release(cache, slot, handle);
    return true;
}

/* Lock-free. False if the event must be looked for under the lock. */
static inline bool event_cache_remove(struct thread *thread, uintptr_t handle) {
    struct event_cache *cache = thread->resources.event_cache;
    size_t slot = event_cache_slot(handle);
    if (!cache || handle <= EVENT_CLAIMED || !event_cache_claim(cache, slot, handle))
        return false;
    thread->resources.removed = cache->events[slot];
    event_cache_release(cache, slot, 0);
    return true;
}

/* Lock-free. Undoes event_cache_remove, unless another event has taken the slot. */
static inline void event_cache_restore(struct thread *thread, uintptr_t handle) {
    struct event_cache *cache = thread->resources.event_cache;
    size_t slot = event_cache_slot(handle);
    if (!event_cache_claim(cache, slot, 0))
        return;
    cache->events[slot] = thread->resources.removed;
    event_cache_release(cache, slot, handle);
}

/* These move events to the table, and write no record. Without memory an event goes unknown. */
void event_cache_flush_handle(struct model *model, uintptr_t handle);
void event_cache_make_room(struct model *model, uintptr_t handle);
void event_cache_flush_all(struct model *model);
