#include "lib/track/binds.h"

#include "lib/checks/stack_checks.h"
#include "lib/checks/use_checks.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/binders.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/trace.h"
#include "lib/track/choices.h"

static void log_bound(struct model *model, struct context *context, const struct event *event) {
    const unsigned most = sizeof context->bind_stacks / sizeof *context->bind_stacks;
    if (!context->logged || context->binds_logged == most)
        return;
    for (unsigned i = 0; i < context->binds_logged; i++)
        if (context->bind_stacks[i] == event->stack)
            return;
    context->bind_stacks[context->binds_logged++] = (uint16_t)event->stack;
    log_begin_event(&model->log, "bound", event);
    log_number(&model->log, "context", context->id);
    log_end(&model->log);
}

/* While one thread alone binds a green context, its binds need not look at other threads. */
static void note_green_binder(struct model *model, struct context *green, uint64_t serial) {
    if (!green->first_binder)
        green->first_binder = serial;
    if (green->first_binder != serial && !green->watched) {
        green->watched = true;
        model_advance(model);
    }
}

bool binds_resolve(struct model *model, struct thread *thread, uintptr_t handle,
                   stack_entry *bound) {
    struct context *context = context_by_handle(model, handle);
    struct event event = thread_event_now(thread, *bound);
    /* The runtime binds only primaries, so this is one that has taken a dead context's address. */
    if (context_has_ended(context) && context->kind != CONTEXT_PRIMARY &&
        runtime_frames_of(model, &event).from_runtime) {
        context_set_handle(model, context, 0);
        context = NULL;
    }
    bool green = context && context->kind == CONTEXT_GREEN;
    binders_add(model, context, thread);
    choices_add(model, thread, handle, entry_op(*bound), &event);
    if (green && green_sharing_is_forbidden(model))
        note_green_binder(model, context, thread->contexts.serial);
    *bound = context_entry(context, *bound);
    if (!context)
        return false;
    if (context->state == CONTEXT_ALIVE) {
        log_bound(model, context, &event);
        return !green || context->converted;
    }
    if (context->kind == CONTEXT_PRIMARY) /* binding an inactive one is legal */
        return true;
    if (context_has_ended(context) && !RELAXED_LOAD(model->shut_down))
        report_dead_context(model, "made current", &event, context, NULL);
    return false;
}

static struct context *adopt(struct model *model, struct thread *thread, uintptr_t handle,
                             stack_entry bound) {
    struct context *context = context_by_handle(model, handle);
    if (!context) {
        struct event event = thread_event_now(thread, bound);
        event.time = model->host.now();
        if ((context = context_add(model, CONTEXT_CREATED, UNKNOWN, handle, &event, 0)))
            context->adopted = true;
    }
    binders_add(model, context, thread);
    return context;
}

void track_sync_with_driver(struct model *model, struct thread *thread, uintptr_t handle) {
    struct stack_slot *top = thread_top(thread);
    if (RELAXED_LOAD(top->handle) == handle)
        return;
    unsigned depth = thread_depth(thread);
    stack_entry bound = entry_from(OP_SET, NULL);
    if (!handle ||
        (RELAXED_LOAD(top->handle) && !thread->hidden && RELAXED_LOAD(top[-1].handle) == handle)) {
        thread->hidden = 0;
        thread_pop(thread, handle ? depth : 1, 0);
        return;
    }
    bound = context_entry(adopt(model, thread, handle, bound), bound);
    thread_push(thread, depth ? depth - 1 : 0, handle, bound);
}

void binds_popped_by_destroy(struct model *model, struct thread *thread, const struct event *event,
                             enum op op) {
    stack_entry pushed = RELAXED_LOAD(thread_top(thread)->pushed);
    thread_pop_deep(thread, entry_from(op, model_stack(model, event)));
    trace_add_locked(model, thread, op, model->host.now());
    /* If a pop follows for the push just undone, it takes an entry that was never pushed. */
    struct stack_slot *below = thread_top(thread);
    stack_entry opened = RELAXED_LOAD(below->pushed);
    if (op == OP_DESTROY && thread_depth(thread) && entry_op(pushed) == OP_PUSH &&
        entry_op(opened) != OP_PUSH) {
        RELAXED_STORE(below->pushed, opened | BOUND_ORPHANED);
        thread->orphan = pushed;
        thread->orphaned_by = *event;
    }
}

uint32_t track_unsettled_bind(struct model *model, struct thread *thread, uintptr_t handle,
                              stack_entry *bound) {
    bool known = context_by_handle(model, handle);
    struct context *context = adopt(model, thread, handle, *bound);
    /* The driver took it, so something has converted it, as cuStreamGetCtx may. */
    if (context && context->kind == CONTEXT_GREEN)
        context->converted = true;
    *bound = context_entry(context, *bound);
    return context && !known ? context->id : 0;
}

/* A handle that we never saw made is most often a primary that the runtime is about to retain.
 * Only one that is active, and cannot be a primary of ours, goes to the log as adopted. */
void track_introduce(struct model *model, uint32_t id, int ordinal,
                     const struct identity *identity) {
    const struct device *device = &model->devices[ordinal];
    struct context *context = context_by_id(model, id);
    if (!context || !context->adopted || context->logged)
        return;
    context->device = ordinal;
    if (!device->pending && !(device->primary && !device->primary->handle))
        context_identify(model, context, identity);
}

static bool is_growing(const struct thread *thread, stack_entry bound) {
    return entry_op(bound) == OP_PUSH && thread_keeps_growing(thread);
}

bool track_bind_needs_check(struct model *model, struct thread *thread, stack_entry bound) {
    return ((bound & BOUND_WATCHED) && binders_find_sharer(model, thread)) ||
           is_growing(thread, bound);
}

void track_check_bind(struct model *model, struct thread *thread, stack_entry bound) {
    if (bound & BOUND_WATCHED)
        check_green_shared(model, thread);
    if (is_growing(thread, bound))
        report_growing_stack(model, thread);
}

void track_check_pop(struct model *model, struct thread *thread, stack_entry bound, bool empty) {
    if (empty)
        report_empty_pop(model, thread, bound);
    else
        check_mismatched_pop(model, thread, bound);
}
