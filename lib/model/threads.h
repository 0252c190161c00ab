/* Threads and their shadow stacks. The inline functions are the lock-free hot path. */
#pragma once

#include "lib/model/model.h"

/* From this depth on, a push is checked for a stack that keeps growing. */
enum {
    DEEP_STACK = 32
};

struct thread *thread_begin(struct model *model, const struct thread_info *who);
void thread_end(struct model *model, struct thread *thread, int64_t time);

/* False for a free record, and for a thread that turns out to be gone. */
bool thread_is_live(struct model *model, struct thread *thread);

/* The call that an entry of this thread stands for. */
struct event thread_event(const struct thread *thread, stack_entry bound);

/* Lock-free, for any depth. After a pop that returns true the new top is not known. */
void thread_push_deep(struct thread *thread, uintptr_t handle, stack_entry bound);
bool thread_pop_deep(struct thread *thread, stack_entry bound);

/* Lock-free: a set that may take a context from another library, or give it back. */
void thread_replace(struct thread *thread, uintptr_t handle, stack_entry bound);

#define FOR_EACH_THREAD(model, each) \
    for (struct thread * (each) = (model)->threads; (each); (each) = (each)->next)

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

/* `depth` is the thread's, and below MAX_SLOTS. */
static inline void thread_push(struct thread *thread, unsigned depth, uintptr_t handle,
                               stack_entry bound) {
    struct stack_slot *slot = &thread->slots[depth + 1];
    slot_bind(slot, handle, bound);
    RELAXED_STORE(slot->pushed, bound);
    atomic_store_explicit(&thread->depth, depth + 1, memory_order_release);
}

/* `depth` is the thread's, not 0, and nothing is hidden. */
static inline void thread_pop(struct thread *thread, unsigned depth, stack_entry bound) {
    thread->left = bound;
    atomic_store_explicit(&thread->depth, depth - 1, memory_order_release);
}

static inline void thread_set(struct thread *thread, uintptr_t handle, stack_entry bound) {
    struct stack_slot *top = thread_top(thread);
    /* The empty slot's library is 0, which no other entry has. */
    bool foreign = (RELAXED_LOAD(top->bound) ^ bound) & (BOUND_LIBRARY | BOUND_DISPLACES);
    if (__builtin_expect(foreign, 0))
        thread_replace(thread, handle, bound);
    else
        slot_bind(top, handle, bound);
}
