#include "lib/track/uses.h"

#include "lib/findings/findings.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/resources.h"

#include <stdio.h>

bool uses_are_clear(struct model *model, struct thread *thread, const struct call *call,
                    const struct inputs *inputs) {
    for (unsigned i = 0; i < inputs->count; i++) {
        uintptr_t handle = inputs->items[i].handle;
        if (inputs->items[i].kind != HANDLE_MEMORY && model_maybe_dead(model, handle) &&
            !handle_is_checked(model, thread, handle, CHECKED_SOUND))
            return false;
    }
    return uses_work_is_clear(model, thread, call->flags, inputs->target);
}

void handle_set_checked(struct model *model, struct thread *thread, uintptr_t handle,
                        enum checked_for checked_for) {
    if (handle_is_checked(model, thread, handle, checked_for))
        return;
    if (thread->checked_epoch != RELAXED_LOAD(model->epoch)) {
        thread->checked_epoch = RELAXED_LOAD(model->epoch);
        memset(thread->checked, 0, sizeof thread->checked);
    }
    uintptr_t *slots = handle_cache_slots(thread, handle + checked_for);
    memmove(slots + 1, slots, (CHECKED_WAYS - 1) * sizeof *slots);
    slots[0] = handle + checked_for;
}

/* Every use of what one call ended is a symptom of that call. */
static bool open_use(struct finding *finding, struct model *model, const char *role,
                     const struct event *event, struct context *context) {
    if (!finding_open(finding, model, CHECK_USE_AFTER_DESTROY, SEVERITY_ERROR,
                      context->ended.stack))
        return false;
    finding_add_event(finding, role, event, context);
    finding_add_ended(finding, context);
    finding_blame(finding);
    return true;
}

void uses_report_dead_context(struct model *model, const char *role, const struct event *event,
                              struct context *context, struct thread *thread) {
    struct finding finding;
    if (!open_use(&finding, model, role, event, context))
        return;
    if (thread)
        finding_add_bound(&finding, thread, thread_top(thread));
    finding_add_created(&finding, context);
    finding_close(&finding,
                  context->kind == CONTEXT_PRIMARY
                      ? "hold a reference while working, and retain the primary again after a reset"
                      : "end the context only after its last use, and forget its handle then",
                  "%s %s context #%u after it was %s", event->call,
                  thread ? "ran under" : "was given", context->id, context_how_ended(context));
}

/* Only for the rest of the story: they are no fault in themselves. */
static void add_graph_parts(struct finding *finding, const struct resource *resource,
                            const struct inputs *inputs) {
    for (unsigned i = 0; i < inputs->count; i++) {
        const struct resource *part = resource_find(finding->model, inputs->items[i].handle);
        if (part && part != resource && part->kind == inputs->items[i].kind &&
            (part->kind == HANDLE_GRAPH || part->kind == HANDLE_NODE))
            finding_add_made(finding, part);
    }
}

void uses_report_dead_resource(struct model *model, const struct event *event,
                               const struct resource *resource, const struct inputs *inputs) {
    struct context *context = context_by_id(model, resource->context);
    struct finding finding;
    if (!context || !open_use(&finding, model, "used", event, context))
        return;
    finding_add_made(&finding, resource);
    add_graph_parts(&finding, resource, inputs);
    finding_add_created(&finding, context);
    const struct stack *made = model_stack(model, &resource->made);
    const struct module *maker = made ? made->frames[0]->module : NULL;
    const char *kind = handle_kind_names[resource->kind];
    finding_close(&finding,
                  maker && maker->origin == ORIGIN_NVIDIA
                      ? "destroy the library's handle before its context ends, and make a new one "
                        "afterwards"
                      : "finish with what a context owns before ending it: it all ends with it",
                  "%s used %s %s that %s made in context #%u, after that context was %s",
                  event->call, strchr("ae", kind[0]) ? "an" : "a", kind,
                  library_name(model_library(model, &resource->made)), context->id,
                  context_how_ended(context));
}

static bool makes_exec(const struct call *call) {
    return call->roles[0].role == ROLE_NEW_EXEC;
}

/* From CUDA 13.1 a green context's streams may be destroyed after it. Older drivers refuse that
 * without crashing, so the answer can decide. */
static bool destroys_green_stream(struct model *model, const struct call *call,
                                  const struct resource *resource) {
    struct context *owner = context_by_id(model, resource->context);
    return call_destroys_stream(call) && owner && owner->kind == CONTEXT_GREEN &&
           !context_has_ended(context_resource_owner(model, owner));
}

static bool check_input(struct model *model, struct thread *thread, const struct call *call,
                        const struct inputs *inputs, const struct input *input,
                        const struct event *event) {
    if (input->kind == HANDLE_MEMORY || !model_maybe_dead(model, input->handle))
        return false;
    if (input->kind <= HANDLE_GREEN) {
        struct context *context = context_by_handle(model, input->handle);
        if (context_has_ended(context)) {
            bool fault = !(call->flags & CALL_QUERY);
            if (fault && event)
                uses_report_dead_context(model, "used", event, context, NULL);
            return fault;
        }
    } else {
        if (input->kind == HANDLE_EVENT)
            event_cache_flush_handle(model, input->handle);
        const struct resource *resource = resource_find(model, input->handle);
        if (resource && resource->dead && resource->kind == input->kind) {
            bool fault =
                input->kind == HANDLE_GRAPH
                    ? makes_exec(call)
                    : input->kind != HANDLE_NODE && !destroys_green_stream(model, call, resource);
            if (fault && event)
                uses_report_dead_resource(model, event, resource, inputs);
            return fault;
        }
    }
    handle_set_checked(model, thread, input->handle, CHECKED_SOUND);
    return false;
}

static struct context *target_context(struct model *model, uintptr_t target) {
    const struct resource *stream = resource_find(model, target);
    return stream && stream->kind == HANDLE_STREAM ? context_by_id(model, stream->context)
                                                   : context_by_handle(model, target);
}

static bool check_work(struct model *model, struct thread *thread, const struct call *call,
                       const struct inputs *inputs, const struct event *event) {
    const struct stack_slot *top = thread_top(thread);
    struct context *current = context_of_slot(model, top);
    if (!inputs->target && context_has_ended(current)) {
        if (event && !(current->kind == CONTEXT_PRIMARY && runtime_will_retry(model, call, event)))
            uses_report_dead_context(model, "used", event, current, thread);
        return true;
    }
    uintptr_t target = inputs->target ? inputs->target : RELAXED_LOAD(top->handle);
    if (call->flags & CALL_RUNS) {
        struct context *context = inputs->target ? target_context(model, target) : NULL;
        context_mark_worked(model, context ? context : current);
        if (context && context->handle == target) /* a peer copy on the default stream */
            context_mark_worked(model, current);
        handle_set_checked(model, thread, target, CHECKED_WORKED);
        for (unsigned i = 0; i < inputs->count; i++)
            if (inputs->items[i].kind == HANDLE_CONTEXT)
                context_mark_worked(model, context_by_handle(model, inputs->items[i].handle));
    }
    if (!inputs->target)
        handle_set_checked(model, thread, target, CHECKED_SOUND);
    return false;
}

bool uses_check(struct model *model, struct thread *thread, const struct call *call,
                const struct inputs *inputs, const struct event *event) {
    if (RELAXED_LOAD(model->shut_down)) /* the driver now refuses everything unread */
        return false;
    for (unsigned i = 0; i < inputs->count; i++)
        if (check_input(model, thread, call, inputs, &inputs->items[i], event))
            return true;
    return (call->flags & CALL_WORK) && check_work(model, thread, call, inputs, event);
}

void uses_report_clobbered(struct model *model, struct thread *thread, const struct event *event) {
    struct stack_slot *top = thread_top(thread);
    stack_entry bound = RELAXED_LOAD(top->bound);
    struct context *own = context_by_id(model, entry_context(top->displaced));
    struct context *replacement = context_of_slot(model, top);
    if (!own || !replacement || context_has_ended(own)) { /* the owner has moved on */
        RELAXED_STORE(top->bound, bound & ~(stack_entry)BOUND_DISPLACES);
        return;
    }
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_CONTEXT_CLOBBERED, SEVERITY_WARNING,
                      entry_stack(bound)))
        return;
    struct event set = thread_event(thread, bound), before = thread_event(thread, top->displaced);
    finding_cite(&finding, own);
    finding_add_event(&finding, "used", event, replacement);
    finding_add_event(&finding, "switched", &set, replacement);
    finding_blame(&finding);
    if (entry_op(top->displaced) != OP_CREATE)
        finding_add_event(&finding, "made current", &before, own);
    finding_add_created(&finding, own);
    finding_close(&finding,
                  "restore the context itself (cuCtxGetCurrent, or push and pop), not its device",
                  "%s replaced context #%u with context #%u, and %s then worked under the "
                  "replacement",
                  library_name(model_library(model, &set)), own->id, replacement->id,
                  library_name(model_library(model, event)));
}
