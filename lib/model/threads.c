#include "lib/threads.h"

#include "lib/binds.h"
#include "lib/recent.h"
#include "lib/trace.h"

struct thread *thread_begin(struct model *model, const struct actor *actor) {
    struct thread *thread = model->free_threads;
    if (!thread && (thread = memory_get(sizeof *thread))) {
        atomic_store(&thread->next, atomic_load(&model->threads));
        atomic_store(&model->threads, thread);
        model->free_threads = thread;
    }
    if (!thread || !sites_init(&thread->sites)) {
        model_out_of_memory(model);
        return NULL;
    }
    model->free_threads = thread->next_free;
    thread->actor = *actor;
    thread->live = true;
    thread->hidden = thread->last_made = thread->first_without_context = 0;
    thread->left = thread->orphan = thread->cleared_epoch = 0;
    level_bind(&thread->levels[1], 0, 0);
    trace_begin(model, thread);
    return thread;
}

static void retire(struct model *model, struct thread *thread) {
    recent_flush_thread(model, thread);
    trace_end(model, thread);
    atomic_store(&thread->depth, 0);
    sites_free(&thread->sites);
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
    struct actor now = thread->actor;
    if (thread->live && !model->host.look_at_thread(&now))
        retire(model, thread);
    if (thread->live)
        memcpy(thread->actor.name, now.name, sizeof now.name);
    return thread->live;
}

struct event thread_event(const struct thread *thread, binding word) {
    static const char *const calls[BINDING_OP + 1] = {
        [OP_PUSH] = "cuCtxPushCurrent", [OP_POP] = "cuCtxPopCurrent",  [OP_SET] = "cuCtxSetCurrent",
        [OP_CREATE] = "cuCtxCreate",    [OP_DESTROY] = "cuCtxDestroy", [OP_DETACH] = "cuCtxDetach"};
    return (struct event){.call = calls[binding_op(word)],
                          .time = TIME_UNKNOWN,
                          .actor = thread->actor,
                          .stack = binding_stack(word),
                          .reused = word & BINDING_REUSED};
}

void thread_push_deep(struct thread *thread, uintptr_t handle, binding word) {
    unsigned depth = thread_depth(thread);
    thread->hidden += depth == MAX_LEVELS;
    thread_push(thread, depth == MAX_LEVELS ? depth - 1 : depth, handle, word);
}

bool thread_pop_deep(struct thread *thread, binding word) {
    unsigned depth = thread_depth(thread);
    if (!thread->hidden) {
        thread_pop(thread, depth ? depth : 1, word);
        return false;
    }
    thread->hidden--;
    thread_push(thread, depth - 1, 0, 0);
    return true;
}

void thread_replace(struct thread *thread, uintptr_t handle, binding word) {
    if (!thread_depth(thread)) {
        thread_push(thread, 0, handle, word);
        return;
    }
    struct level *top = thread_top(thread);
    binding old = RELAXED_LOAD(top->bound);
    binding owner = old & BINDING_DISPLACES ? top->displaced : old;
    bool foreign = (owner & BINDING_OWNED) && binding_library(owner) != binding_library(word);
    if (foreign && binding_context(word) == binding_context(owner)) {
        word = owner; /* given back: it is the owner's again */
    } else if (foreign) {
        top->displaced = owner;
        /* Setting the same replacement again does not move the blame. */
        word = handle == RELAXED_LOAD(top->handle) ? old : word | BINDING_DISPLACES;
    }
    level_bind(top, handle, word);
}
