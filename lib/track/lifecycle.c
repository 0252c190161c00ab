#include "lib/track/lifecycle.h"

#include "lib/checks/context_checks.h"
#include "lib/checks/setup_checks.h"
#include "lib/checks/use_checks.h"
#include "lib/model/binders.h"
#include "lib/model/context_end.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/trace.h"
#include "lib/track/binds.h"
#include "lib/track/choices.h"
#include "lib/track/primary.h"
#include "lib/track/splits.h"

void lifecycle_before_init(struct model *model, const struct event *event) {
    check_init_rules(model, event);
}

void lifecycle_initialised(struct model *model, const struct event *event, int driver_version,
                           int device_count) {
    if (model->init.call)
        return;
    model->init = *event;
    model->device_count = device_count;
    model->driver_version = driver_version;
    log_begin_event(&model->log, "init", event);
    log_number_or_null(&model->log, "driver_version", driver_version, driver_version != UNKNOWN);
    log_end(&model->log);
}

void lifecycle_before_create(struct model *model, struct lifecycle_call *call) {
    call->thread->contexts.opening_device = call->device;
    call->checked = check_context_rules(model, &call->event, call->device);
}

static void introduce(struct model *model, const struct lifecycle_call *call,
                      struct context *context, const struct identity *identity) {
    context_count_opening(model, context);
    context_identify(model, context, identity);
    if (context && !call->checked)
        check_opened_count(model, &call->event, context);
}

void lifecycle_created(struct model *model, const struct lifecycle_call *call,
                       const struct identity *identity) {
    struct context *context =
        context_add(model, CONTEXT_CREATED, call->device, call->handle, &call->event, call->cost);
    introduce(model, call, context, identity);
    binders_add(model, context, call->thread);
    choices_add(model, call->thread, call->handle, OP_CREATE, &call->event);
    if (context)
        check_second_context(model, context, false);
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
                             uintptr_t description, const struct identity *identity) {
    uint32_t primary = primary_add_green(model, call);
    struct context *context =
        context_add(model, CONTEXT_GREEN, call->device, call->handle, &call->event, call->cost);
    if (!context)
        return;
    context->green_handle = call->handle;
    context->primary = primary;
    context->split = splits_find_description(model, description);
    introduce(model, call, context, identity);
}

void lifecycle_attached(struct model *model, uintptr_t handle) {
    struct context *context = context_by_handle(model, handle);
    if (context)
        context->attached++;
}

void lifecycle_before_conversion(struct model *model, const struct lifecycle_call *call) {
    struct context *context = context_by_green_handle(model, call->handle);
    if (context_has_ended(context))
        report_dead_context(model, "converted", &call->event, context, NULL);
}

uint32_t lifecycle_green_converted(struct model *model, uintptr_t green, uintptr_t handle) {
    struct context *context = context_by_green_handle(model, green);
    if (!context || context->converted || context->state != CONTEXT_ALIVE)
        return 0;
    context->converted = true;
    context_set_handle(model, context, handle);
    return context->id;
}

static void check_destroy(struct model *model, const struct lifecycle_call *call,
                          struct context *context, enum destroyer by) {
    if (!context->adopted || context->logged)
        check_destroy_while_current(model, call->thread, context, by != BY_GREEN_DESTROY);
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
        report_null_destroy(model, &call->event);
    if (!context)
        return;
    if (context->kind != CONTEXT_PRIMARY && context->state != CONTEXT_ALIVE) {
        report_double_destroy(model, &call->event, context);
        return;
    }
    if (by != BY_GREEN_DESTROY && context->kind != CONTEXT_CREATED) {
        if (by == BY_DESTROY) /* a detach leaves these as they are */
            report_invalid_destroy(model, &call->event, context);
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
    /* At exit or in a callback the driver may refuse, and then nothing ends under anyone. */
    call->checked = !model_is_exiting(model, &call->event) && !call_is_in_callback(call);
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
