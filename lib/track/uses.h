/* The checks made before a driver call, since a dead handle may crash it: use-after-destroy and
 * context-clobbered. */
#pragma once

#include "lib/model/shadow_stack.h"

/* What a thread has found out about a handle. Handles are aligned, which leaves room for this. */
enum checked_for {
    CHECKED_SOUND,
    CHECKED_WORKED,    /* and its context's first work is on record */
    CHECKED_KNOWN,     /* a function whose owner is on record */
    CHECKED_CONFIGURED /* a setting that is on record, or a launch that has been held to them */
};

/* A key may be in any of a few slots, newest first. With only one, two contexts that a thread
 * alternates between could evict each other at every call. */
enum {
    CHECKED_WAYS = 4
};

static inline uintptr_t *handle_cache_slots(struct thread *thread, uintptr_t key) {
    size_t set = (hash_handle(key) >> 48) % (CHECKED_HANDLES / CHECKED_WAYS);
    return &thread->resources.checked[set * CHECKED_WAYS];
}

/* What a slot holds has the epoch mixed in, so a new epoch empties the cache at no cost. */
static inline uintptr_t handle_cache_value(struct model *model, uintptr_t key) {
    return key ^ RELAXED_LOAD(model->epoch) * 0x9e3779b97f4a7c15ULL;
}

/* Lock-free. */
static inline bool handle_is_checked(struct model *model, struct thread *thread, uintptr_t handle,
                                     enum checked_for checked_for) {
    const uintptr_t *slots = handle_cache_slots(thread, handle + checked_for);
    uintptr_t value = handle_cache_value(model, handle + checked_for);
    for (unsigned i = 0; i < CHECKED_WAYS; i++)
        if (slots[i] == value)
            return true;
    return false;
}

/* Lock-free: the context that the call works in is alive, and any first work is on record.
 * `target` is as in struct inputs. */
static inline bool uses_work_is_clear(struct model *model, struct thread *thread, unsigned flags,
                                      uintptr_t target) {
    bool first_work = (flags & CALL_RUNS) && RELAXED_LOAD(model->idle_contexts);
    if (!(flags & CALL_WORK) || (!first_work && (target || !RELAXED_LOAD(model->any_dead))))
        return true;
    if (first_work && (flags & CALL_PEER))
        return false;
    target = target ? target : RELAXED_LOAD(thread_top(thread)->handle);
    return !target ||
           handle_is_checked(model, thread, target, first_work ? CHECKED_WORKED : CHECKED_SOUND);
}

/* Lock-free: the library whose context was replaced, if this call works under the replacement. */
static inline unsigned uses_displaced_library(struct thread *thread, unsigned flags,
                                              uintptr_t target) {
    if (!(flags & CALL_WORK) || target)
        return 0;
    const struct stack_slot *top = thread_top(thread);
    return RELAXED_LOAD(top->bound) & BOUND_DISPLACES ? entry_library(top->displaced) : 0;
}

/* Lock-free: true when uses_check has nothing to do. */
bool uses_are_clear(struct model *model, struct thread *thread, const struct call *call,
                    const struct inputs *inputs);

void handle_set_checked(struct model *model, struct thread *thread, uintptr_t handle,
                        enum checked_for checked_for);

/* Returns whether the call uses something dead, and reports that. With a NULL `event` it returns
 * whether it needs one, so that a caller need not unwind before it knows. */
bool uses_check(struct model *model, struct thread *thread, const struct call *call,
                const struct inputs *inputs, const struct event *event);

/* The library that uses_displaced_library named has made this call. */
void track_work_under_replacement(struct model *model, struct thread *thread,
                                  const struct event *event);
