#include "lib/track/uses.h"

#include "lib/checks/stack_checks.h"
#include "lib/checks/use_checks.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/resources.h"
#include "lib/track/first_work.h"

#include <stdio.h>

bool uses_are_clear(struct model *model, struct thread *thread, const struct call *call,
                    const struct inputs *inputs) {
    for (unsigned i = 0; i < inputs->count; i++) {
        uintptr_t handle = inputs->items[i].handle;
        enum handle_kind kind = inputs->items[i].kind;
        if (handle_is_numbered(kind) ? RELAXED_LOAD(model->resources.dead_numbers) != 0
                                     : kind != HANDLE_MEMORY && model_maybe_dead(model, handle) &&
                                           !handle_is_checked(model, thread, handle, CHECKED_SOUND))
            return false;
    }
    return uses_work_is_clear(model, thread, call->flags, inputs->target);
}

void handle_set_checked(struct model *model, struct thread *thread, uintptr_t handle,
                        enum checked_for checked_for) {
    if (handle_is_checked(model, thread, handle, checked_for))
        return;
    uintptr_t *slots = handle_cache_slots(thread, handle + checked_for);
    memmove(slots + 1, slots, (CHECKED_WAYS - 1) * sizeof *slots);
    slots[0] = handle_cache_value(model, handle + checked_for);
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

/* cuFFT's functions come by no call that we see, and may lie where another library's did. */
static bool may_be_private_function(const struct model *model, const struct resource *dead,
                                    const struct event *use) {
    return dead->kind == HANDLE_FUNCTION &&
           (dead->unseen || event_origin(model, use) == ORIGIN_NVIDIA) &&
           model_library(model, use) != model_library(model, &dead->made);
}

static struct context *target_context(struct model *model, uintptr_t target) {
    const struct resource *stream = resource_find(model, target);
    return stream && stream->kind == HANDLE_STREAM ? context_by_id(model, stream->context)
                                                   : context_by_handle(model, target);
}

/* A function that came unseen may have a successor at its address, unless its library has no module
 * where it is launched. The driver may crash on it, so its answer cannot always be waited for. */
static bool has_no_successor(struct model *model, struct thread *thread, const struct call *call,
                             const struct inputs *inputs, const struct resource *dead) {
    const struct context *context =
        context_resource_owner(model, inputs->target ? target_context(model, inputs->target)
                                                     : context_of_slot(model, thread_top(thread)));
    return (call->flags & CALL_RUNS) && context && !context->adopted &&
           !(context->module_makers & library_bit(model_library(model, &dead->made)));
}

static bool check_input(struct model *model, struct thread *thread, const struct call *call,
                        const struct inputs *inputs, const struct input *input,
                        const struct event *event) {
    bool numbered = handle_is_numbered(input->kind);
    if (input->kind == HANDLE_MEMORY || (!numbered && !model_maybe_dead(model, input->handle)))
        return false;
    if (input->kind <= HANDLE_GREEN) {
        struct context *context = context_by_handle(model, input->handle);
        if (context_has_ended(context)) {
            bool fault = !(call->flags & CALL_QUERY);
            if (fault && event)
                report_dead_context(model, "used", event, context, NULL);
            return fault;
        }
    } else {
        if (input->kind == HANDLE_EVENT)
            event_cache_flush_handle(model, input->handle);
        struct resource *resource = resource_of_input(model, thread_top(thread), input);
        if (resource && resource->dead && event &&
            may_be_private_function(model, resource, event)) {
            resource_forget(model, resource);
        } else if (resource && resource->dead &&
                   (!resource->unseen || has_no_successor(model, thread, call, inputs, resource))) {
            bool fault =
                input->kind == HANDLE_GRAPH
                    ? makes_exec(call)
                    : input->kind != HANDLE_NODE && !destroys_green_stream(model, call, resource);
            if (fault && event)
                report_dead_resource(model, event, resource, inputs);
            return fault;
        }
    }
    if (!numbered)
        handle_set_checked(model, thread, input->handle, CHECKED_SOUND);
    return false;
}

static bool check_work(struct model *model, struct thread *thread, const struct call *call,
                       const struct inputs *inputs, const struct event *event) {
    const struct stack_slot *top = thread_top(thread);
    struct context *current = context_of_slot(model, top);
    if (!inputs->target && context_has_ended(current)) {
        if (event && !(current->kind == CONTEXT_PRIMARY && runtime_will_retry(model, call, event)))
            report_dead_context(model, "used", event, current, thread);
        return true;
    }
    uintptr_t target = inputs->target ? inputs->target : RELAXED_LOAD(top->handle);
    if (call->flags & CALL_RUNS) {
        struct context *context = inputs->target ? target_context(model, target) : NULL;
        struct context *working = context ? context : current;
        if (first_work_matters(model, working)) {
            if (!event)
                return true;
            track_first_work(model, thread, working, event);
        }
        context_mark_worked(model, working);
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

void track_work_under_replacement(struct model *model, struct thread *thread,
                                  const struct event *event) {
    check_clobbered(model, thread, event);
}
