/* Who is calling: unwinding, and the per-thread cache that spares most calls from it. */
#pragma once

#include "shim/host/guard.h"

/* In the guard, without the lock. The first is for a call that no wrapper has, and gives a stack's
 * number. The second adds a wrapped call's stack to the thread's cache. 0 or NULL without memory.
 */
uint32_t unwind_stack(void);
struct known_stack *unwind_into_cache(struct thread *thread, struct caller caller, uintptr_t tag);

/* Counts the dlclose calls under way, and above them those that have unloaded something. */
extern _Atomic uint64_t unwind_unloads __attribute__((visibility("hidden")));
enum {
    UNLOAD_DONE = 1 << 20
};

uint64_t unwind_python_position(void);

static inline struct chain *unwind_find_chain(struct thread *thread, struct caller caller) {
    struct stack_cache *cache = &thread->known;
    return LIKELY(cache->unloads == RELAXED_LOAD(unwind_unloads))
               ? stack_cache_find_chain(cache, caller.address, (const uintptr_t *)caller.stack)
               : NULL;
}

/* Lock-free: the stack of this call, if the thread has been here before. One that is `partial` may
 * be that of an earlier call with the same `tag` and inner frames. */
static inline struct known_stack *unwind_cached(struct thread *thread, struct caller caller,
                                                uintptr_t tag) {
    struct chain *chain = unwind_find_chain(thread, caller);
    if (!chain)
        return NULL;
    uint64_t python = chain->python ? unwind_python_position() : 0;
    return stack_cache_find(&thread->known, chain, stack_variant(chain->partial, python, tag));
}

/* Around dlclose: other code may come to lie where a cached return address points. The loader's
 * state changes whenever an object is loaded or unloaded. */
void unwind_before_unload(void);
void unwind_after_unload(bool unloaded);
uint64_t unwind_loader_state(void);

/* The key of a bind in the site cache, where its caller is its call site. */
static inline uintptr_t unwind_plain_place(struct caller caller, enum op op) {
    return (caller.address + op) ^ caller.stack << 44;
}

/* Around fork: waits for other threads to leave the unwinder, and keeps them out. */
void unwind_pause(void);
void unwind_resume(bool in_child);
