/* Threads and their shadow stacks. The inline functions are the lock-free hot path. */
#pragma once

#include "lib/model.h"

/* From this depth on, a push is checked for a stack that keeps growing. */
enum {
    DEEP_STACK = 32
};

struct thread *thread_begin(struct model *model, const struct actor *actor);
void thread_end(struct model *model, struct thread *thread, int64_t time);

/* False for a free record, and for a thread that turns out to be gone. */
bool thread_is_live(struct model *model, struct thread *thread);

/* The call that a word of this thread stands for. */
struct event thread_event(const struct thread *thread, binding word);

/* Lock-free, for any depth. After a pop that returns true the new top is not known. */
void thread_push_deep(struct thread *thread, uintptr_t handle, binding word);
bool thread_pop_deep(struct thread *thread, binding word);

/* Lock-free: a set that may take a context from another library, or give it back. */
void thread_replace(struct thread *thread, uintptr_t handle, binding word);

#define FOR_EACH_THREAD(model, each) \
    for (struct thread * (each) = (model)->threads; (each); (each) = (each)->next)

static inline unsigned thread_depth(const struct thread *thread) {
    return atomic_load_explicit(&thread->depth, memory_order_acquire);
}

static inline struct level *thread_top(struct thread *thread) {
    return &thread->levels[thread_depth(thread)];
}

static inline void level_bind(struct level *level, uintptr_t handle, binding word) {
    RELAXED_STORE(level->bound, word);
    RELAXED_STORE(level->handle, handle);
}

/* `depth` is the thread's, and below MAX_LEVELS. */
static inline void thread_push(struct thread *thread, unsigned depth, uintptr_t handle,
                               binding word) {
    struct level *level = &thread->levels[depth + 1];
    level_bind(level, handle, word);
    RELAXED_STORE(level->pushed, word);
    atomic_store_explicit(&thread->depth, depth + 1, memory_order_release);
}

/* `depth` is the thread's, not 0, and nothing is hidden. */
static inline void thread_pop(struct thread *thread, unsigned depth, binding word) {
    thread->left = word;
    atomic_store_explicit(&thread->depth, depth - 1, memory_order_release);
}

static inline void thread_set(struct thread *thread, uintptr_t handle, binding word) {
    struct level *top = thread_top(thread);
    /* The empty level's library is 0, which no other word has. */
    bool foreign = (RELAXED_LOAD(top->bound) ^ word) & (BINDING_LIBRARY | BINDING_DISPLACES);
    if (__builtin_expect(foreign, 0))
        thread_replace(thread, handle, word);
    else
        level_bind(top, handle, word);
}
