/* A thread's shadow of the driver's context stack. Nothing here needs the lock, and the inline
 * functions are the hot path. */
#pragma once

#include "lib/model/model.h"

/* From this depth on, a push is checked for a stack that keeps growing. */
enum {
    DEEP_STACK = 32
};

/* The call that an entry of this thread stands for. It has no label: the entry may be old. */
struct event entry_event(const struct thread_info *who, stack_entry bound);
struct event thread_event(const struct thread *thread, stack_entry bound);

/* The same for a call that the thread is in. */
struct event thread_event_now(const struct thread *thread, stack_entry bound);

/* For any depth. After a pop that returns true the new top is not known. */
void thread_push_deep(struct thread *thread, uintptr_t handle, stack_entry bound);
bool thread_pop_deep(struct thread *thread, stack_entry bound);

/* A set that may take a context from another library, or give it back. */
void thread_replace(struct thread *thread, uintptr_t handle, stack_entry bound);

/* `depth` is the thread's, and below MAX_SLOTS. */
void thread_push(struct thread *thread, unsigned depth, uintptr_t handle, stack_entry bound);

/* How many slots the same stack pushed as pushed slot `depth`; 0 if no push opened that one. */
unsigned thread_times_pushed(const struct thread *thread, unsigned depth);

/* After a push: is the stack deep, and much of it from this same call? */
bool thread_keeps_growing(const struct thread *thread);

/* May popping this slot be a mismatch? If so, check it before thread_pop. */
bool slot_may_mismatch(const struct stack_slot *slot);

static inline unsigned thread_depth(const struct thread *thread) {
    return atomic_load_explicit(&thread->depth, memory_order_acquire);
}

static inline struct stack_slot *thread_top(struct thread *thread) {
    return &thread->slots[thread_depth(thread)];
}

static inline void slot_bind(struct stack_slot *slot, uintptr_t handle, stack_entry bound) {
    RELAXED_STORE(slot->bound, bound);
    RELAXED_STORE(slot->handle, handle);
}

/* Whether a push would overwrite a slot that another library popped. */
static inline bool thread_push_overwrites(const struct thread *thread, unsigned depth,
                                          stack_entry bound) {
    return (thread->slots[depth + 1].popped ^ bound) & BOUND_LIBRARY;
}

/* The rest of thread_push. It makes no call, so a wrapper need save no registers for it. */
static inline __attribute__((always_inline)) void
thread_push_over(struct thread *thread, unsigned depth, uintptr_t handle, stack_entry bound) {
    struct stack_slot *slot = &thread->slots[depth + 1];
    uint32_t label = RELAXED_LOAD(thread->label);
    slot->replaced[0] = slot[1].popped = 0;
    slot_bind(slot, handle, bound);
    RELAXED_STORE(slot->pushed, bound);
    RELAXED_STORE(slot->label, label);
    RELAXED_STORE(slot->pushed_label, label);
    atomic_store_explicit(&thread->depth, depth + 1, memory_order_release);
    status_show_current(&thread->status, bound);
}

/* `depth` is the thread's, not 0, and nothing is hidden. */
static inline void thread_pop(struct thread *thread, unsigned depth, stack_entry bound) {
    thread->slots[depth].popped = bound;
    thread->slots[depth].popped_label = RELAXED_LOAD(thread->label);
    atomic_store_explicit(&thread->depth, depth - 1, memory_order_release);
    status_show_current(&thread->status, RELAXED_LOAD(thread->slots[depth - 1].bound));
}

static inline __attribute__((always_inline)) void thread_set(struct thread *thread,
                                                             uintptr_t handle, stack_entry bound) {
    struct stack_slot *top = thread_top(thread);
    if (RELAXED_LOAD(top->handle) != handle) {
        top->replaced[1] = top->replaced[0];
        top->replaced[0] = RELAXED_LOAD(top->bound);
    } else if (LIKELY(RELAXED_LOAD(top->bound) == bound &&
                      RELAXED_LOAD(top->label) == RELAXED_LOAD(thread->label))) {
        return;
    }
    /* The empty slot's library is 0, which no other entry has. */
    bool foreign = (RELAXED_LOAD(top->bound) ^ bound) & (BOUND_LIBRARY | BOUND_DISPLACES);
    if (__builtin_expect(foreign, 0)) {
        thread_replace(thread, handle, bound);
        status_show_current(&thread->status, bound);
        return;
    }
    slot_bind(top, handle, bound);
    RELAXED_STORE(top->label, RELAXED_LOAD(thread->label));
    status_show_current(&thread->status, bound);
}
