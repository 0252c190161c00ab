#include "lib/model/threads.h"

#include "lib/model/event_cache.h"
#include "lib/model/trace.h"
#include "lib/track/binds.h"

struct thread *thread_begin(struct model *model, const struct thread_info *who) {
    struct thread *thread = model->free_threads;
    if (!thread && (thread = memory_get(sizeof *thread))) {
        atomic_store(&thread->next, atomic_load(&model->threads));
        atomic_store(&model->threads, thread);
        model->free_threads = thread;
    }
    if (!thread || !site_cache_init(&thread->sites)) {
        model_out_of_memory(model);
        return NULL;
    }
    model->free_threads = thread->next_free;
    thread->who = *who;
    thread->live = true;
    thread->hidden = thread->last_made = thread->first_without_context = 0;
    thread->left = thread->orphan = thread->checked_epoch = 0;
    slot_bind(&thread->slots[1], 0, 0);
    trace_begin(model, thread);
    return thread;
}

static void retire(struct model *model, struct thread *thread) {
    event_cache_flush_thread(model, thread);
    trace_end(model, thread);
    atomic_store(&thread->depth, 0);
    site_cache_free(&thread->sites);
    thread->live = false;
    thread->next_free = model->free_threads;
    model->free_threads = thread;
}

void thread_end(struct model *model, struct thread *thread, int64_t time) {
    binds_check_left_pushed(model, thread, LEFT_AT_THREAD_END);
    atomic_store(&thread->depth, 0);
    trace_add_locked(model, thread, OP_EXIT, time);
    retire(model, thread);
}

bool thread_is_live(struct model *model, struct thread *thread) {
    struct thread_info now = thread->who;
    if (thread->live && !model->host.look_at_thread(&now))
        retire(model, thread);
    if (thread->live)
        memcpy(thread->who.name, now.name, sizeof now.name);
    return thread->live;
}

struct event thread_event(const struct thread *thread, stack_entry bound) {
    static const char *const calls[BOUND_OP + 1] = {
        [OP_PUSH] = "cuCtxPushCurrent", [OP_POP] = "cuCtxPopCurrent",  [OP_SET] = "cuCtxSetCurrent",
        [OP_CREATE] = "cuCtxCreate",    [OP_DESTROY] = "cuCtxDestroy", [OP_DETACH] = "cuCtxDetach"};
    return (struct event){.call = calls[entry_op(bound)],
                          .time = TIME_UNKNOWN,
                          .who = thread->who,
                          .stack = entry_stack(bound),
                          .reused = bound & BOUND_REUSED};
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
}
