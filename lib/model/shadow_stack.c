#include "lib/model/shadow_stack.h"

struct event entry_event(const struct thread_info *who, stack_entry bound) {
    static const char *const calls[BOUND_OP + 1] = {
        [OP_PUSH] = "cuCtxPushCurrent", [OP_POP] = "cuCtxPopCurrent",  [OP_SET] = "cuCtxSetCurrent",
        [OP_CREATE] = "cuCtxCreate",    [OP_DESTROY] = "cuCtxDestroy", [OP_DETACH] = "cuCtxDetach"};
    return (struct event){.call = calls[entry_op(bound)],
                          .time = TIME_UNKNOWN,
                          .who = *who,
                          .stack = entry_stack(bound),
                          .reused = bound & BOUND_REUSED};
}

struct event thread_event(const struct thread *thread, stack_entry bound) {
    return entry_event(&thread->who, bound);
}

void thread_push_deep(struct thread *thread, uintptr_t handle, stack_entry bound) {
    unsigned depth = thread_depth(thread);
    thread->hidden += depth == MAX_SLOTS;
    thread_push(thread, depth == MAX_SLOTS ? depth - 1 : depth, handle, bound);
}

bool thread_pop_deep(struct thread *thread, stack_entry bound) {
    unsigned depth = thread_depth(thread);
    if (!thread->hidden) {
        thread_pop(thread, depth ? depth : 1, bound);
        return false;
    }
    thread->hidden--;
    thread_push(thread, depth - 1, 0, 0);
    return true;
}

void thread_replace(struct thread *thread, uintptr_t handle, stack_entry bound) {
    if (!thread_depth(thread)) {
        thread_push(thread, 0, handle, bound);
        return;
    }
    struct stack_slot *top = thread_top(thread);
    stack_entry old = RELAXED_LOAD(top->bound);
    stack_entry owner = old & BOUND_DISPLACES ? top->displaced : old;
    bool foreign = (owner & BOUND_OWNED) && entry_library(owner) != entry_library(bound);
    if (foreign && entry_context(bound) == entry_context(owner)) {
        bound = owner; /* given back: it is the owner's again */
    } else if (foreign) {
        top->displaced = owner;
        /* Setting the same replacement again does not move the blame. */
        bound = handle == RELAXED_LOAD(top->handle) ? old : bound | BOUND_DISPLACES;
    }
    slot_bind(top, handle, bound);
    if (bound != old)
        RELAXED_STORE(top->label, RELAXED_LOAD(thread->label));
}

void thread_push(struct thread *thread, unsigned depth, uintptr_t handle, stack_entry bound) {
    struct stack_slot *slot = &thread->slots[depth + 1];
    if (thread_push_overwrites(thread, depth, bound)) {
        if (slot->popped)
            thread->earlier = (struct earlier_slot){*slot, RELAXED_LOAD(slot[-1].bound)};
        slot->popped = 0;
    }
    thread_push_over(thread, depth, handle, bound);
}

unsigned thread_times_pushed(const struct thread *thread, unsigned depth) {
    stack_entry pushed = RELAXED_LOAD(thread->slots[depth].pushed);
    unsigned count = 0;
    for (unsigned i = thread_depth(thread); i && entry_op(pushed) == OP_PUSH; i--) {
        stack_entry other = RELAXED_LOAD(thread->slots[i].pushed);
        count += entry_op(other) == OP_PUSH && entry_stack(other) == entry_stack(pushed);
    }
    return count;
}

bool thread_keeps_growing(const struct thread *thread) {
    unsigned depth = thread_depth(thread);
    return depth > DEEP_STACK && thread_times_pushed(thread, depth) >= DEEP_STACK / 4;
}

bool slot_may_mismatch(const struct stack_slot *slot) {
    stack_entry pushed = RELAXED_LOAD(slot->pushed);
    return (pushed & BOUND_ORPHANED) ||
           (entry_op(pushed) == OP_PUSH &&
            entry_context(pushed) != entry_context(RELAXED_LOAD(slot->bound)));
}

struct event thread_event_now(const struct thread *thread, stack_entry bound) {
    struct event event = thread_event(thread, bound);
    event.label = RELAXED_LOAD(thread->label);
    return event;
}
