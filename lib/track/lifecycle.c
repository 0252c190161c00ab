#include "lib/track/lifecycle.h"

#include "lib/checks/checks.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/threads.h"
#include "lib/model/trace.h"
#include "lib/track/binds.h"
#include "lib/track/primary.h"
#include "lib/track/uses.h"

void lifecycle_created(struct model *model, const struct lifecycle_call *call,
                       const struct identity *identity) {
    struct context *context =
        context_add(model, CONTEXT_CREATED, call->device, call->handle, &call->event, call->cost);
    context_identify(model, context, identity);
    stack_entry bound = entry_from(OP_CREATE, model_stack(model, &call->event));
    bound |= call->event.reused ? BOUND_REUSED : 0;
    stack_entry below = RELAXED_LOAD(thread_top(call->thread)->bound);
    bool displaces = (below & BOUND_OWNED) && !(below & BOUND_DISPLACES) &&
                     entry_library(below) != entry_library(bound);
    thread_push_deep(call->thread, call->handle,
                     context_entry(context, bound) | (displaces ? BOUND_DISPLACES : 0));
    thread_top(call->thread)->displaced = below;
    trace_add_locked(model, call->thread, OP_CREATE, call->event.time + call->cost);
}

void lifecycle_green_created(struct model *model, const struct lifecycle_call *call,
                             const struct identity *identity) {
    uint32_t primary = primary_add_green(model, call);
    struct context *context =
        context_add(model, CONTEXT_GREEN, call->device, call->handle, &call->event, call->cost);
    if (!context)
        return;
    context->green_handle = call->handle;
    context->primary = primary;
    context_identify(model, context, identity);
}

void lifecycle_attached(struct model *model, uintptr_t handle) {
    struct context *context = context_by_handle(model, handle);
    if (context)
        context->attached++;
}

void lifecycle_before_conversion(struct model *model, const struct lifecycle_call *call) {
    struct context *context = context_by_green_handle(model, call->handle);
    if (context_has_ended(context))
        uses_report_dead_context(model, "converted", &call->event, context, NULL);
}

uint32_t lifecycle_green_converted(struct model *model, uintptr_t green, uintptr_t handle) {
    struct context *context = context_by_green_handle(model, green);
    if (!context || context->converted || context->state != CONTEXT_ALIVE)
        return 0;
    context->converted = true;
    context_set_handle(model, context, handle);
    return context->id;
}

static void report_null(struct model *model, const struct event *event) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_INVALID_DESTROY, SEVERITY_NOTE, event->stack))
        return;
    finding_add_event(&finding, "destroyed", event, NULL);
    finding_close(&finding, "skip the call when no context was created", "%s was given NULL",
                  event->call);
}

static void report_double(struct model *model, const struct event *event, struct context *context) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_DOUBLE_DESTROY, SEVERITY_ERROR, event->stack))
        return;
    finding_add_event(&finding, "destroyed again", event, context);
    finding_add_ended(&finding, context);
    finding_add_created(&finding, context);
    finding_close(&finding, "give the context one owner, and clear its handle after destroying it",
                  "context #%u was destroyed twice", context->id);
}

static void report_wrong_kind(struct model *model, const struct event *event,
                              struct context *context) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_INVALID_DESTROY, SEVERITY_ERROR, event->stack))
        return;
    finding_add_event(&finding, "destroyed", event, context);
    finding_add_created(&finding, context);
    finding_close(&finding,
                  context->kind == CONTEXT_GREEN
                      ? "call cuGreenCtxDestroy on its green handle instead"
                      : "call cuDevicePrimaryCtxRelease instead, if this code retained it",
                  "cuCtxDestroy cannot destroy context #%u, a %s context", context->id,
                  context_kind_names[context->kind]);
}

enum {
    FIRST_WITH_DETACHED_STREAMS = 13010 /* which may be destroyed after their green context */
};

static void check_green_streams(struct model *model, const struct event *event,
                                struct context *green) {
    const struct library *destroyer = model_library(model, event);
    const struct resource *stream, *example = NULL;
    unsigned own = 0, all = 0;
    DL_FOREACH (green->resources, stream) {
        bool is_own = model_library(model, &stream->made) == destroyer;
        if (!example || (is_own && !own))
            example = stream;
        own += is_own;
        all++;
    }
    bool too_late = own && model->driver_version < FIRST_WITH_DETACHED_STREAMS;
    struct finding finding;
    if (!example || !finding_open(&finding, model, CHECK_GREEN_LIVE_STREAM,
                                  too_late ? SEVERITY_WARNING : SEVERITY_NOTE, event->stack))
        return;
    unsigned count = own ? own : all;
    finding_add_event(&finding, "destroyed", event, green);
    finding_add_made(&finding, example);
    finding_add_created(&finding, green);
    finding_close(&finding,
                  own ? "destroy its streams first"
                      : "release that library's handles first, or do not use them again",
                  "green context #%u was destroyed before %u stream%s that %s made in it",
                  green->id, count, count > 1 ? "s" : "",
                  library_name(model_library(model, &example->made)));
}

static void check_destroy(struct model *model, const struct lifecycle_call *call,
                          struct context *context, enum destroyer by) {
    if (!context->adopted || context->logged)
        current_check_destroy(model, call->thread, context, by != BY_GREEN_DESTROY);
    if (by == BY_GREEN_DESTROY)
        check_green_streams(model, &call->event, context);
}

static struct context *find(struct model *model, uintptr_t handle, enum destroyer by) {
    return by == BY_GREEN_DESTROY ? context_by_green_handle(model, handle)
                                  : context_by_handle(model, handle);
}

void lifecycle_before_destroy(struct model *model, struct lifecycle_call *call, enum destroyer by) {
    struct context *context = find(model, call->handle, by);
    if (!call->handle)
        report_null(model, &call->event);
    if (!context)
        return;
    if (context->kind != CONTEXT_PRIMARY && context->state != CONTEXT_ALIVE) {
        report_double(model, &call->event, context);
        return;
    }
    if (by != BY_GREEN_DESTROY && context->kind != CONTEXT_CREATED) {
        if (by == BY_DESTROY) /* a detach leaves these as they are */
            report_wrong_kind(model, &call->event, context);
        return;
    }
    /* The driver refuses to detach a context that is not current. */
    if (by == BY_DETACH && RELAXED_LOAD(thread_top(call->thread)->handle) != call->handle)
        return;
    call->context = context->id;
    if (by == BY_DETACH && context->attached)
        return;
    /* From here on the address may be reused, so no cache may vouch for it. */
    context->state = CONTEXT_ENDING;
    context->ended = call->event;
    model_advance(model);
    event_cache_flush_all(model);
    /* At exit the driver may refuse, and then nothing ends under anyone. */
    call->checked = !model_is_exiting(model, &call->event);
    if (call->checked)
        check_destroy(model, call, context, by);
}

void lifecycle_after_destroy(struct model *model, const struct lifecycle_call *call,
                             enum destroyer by) {
    struct context *context = context_by_id(model, call->context);
    bool refused = call->result == RESULT_DEINITIALIZED;
    bool done = call->result == RESULT_SUCCESS || refused;
    if (!context)
        return;
    if (context->state != CONTEXT_ENDING) {
        context->attached -= done && context->attached;
        return;
    }
    if (!done) {
        context->state = CONTEXT_ALIVE;
        context->ended.call = NULL;
        return;
    }
    if (!call->checked && !refused)
        check_destroy(model, call, context, by);
    if (by != BY_GREEN_DESTROY && context_of_slot(model, thread_top(call->thread)) == context)
        binds_popped_by_destroy(model, call->thread, &call->event,
                                by == BY_DETACH ? OP_DETACH : OP_DESTROY);
    int device = context->device;
    context_end(model, context, &call->event, call->cost, refused);
    if (by == BY_GREEN_DESTROY)
        primary_remove_green(model, call, device);
}
