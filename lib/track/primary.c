#include "lib/track/primary.h"

#include "lib/checks/context_checks.h"
#include "lib/checks/setup_checks.h"
#include "lib/checks/use_checks.h"
#include "lib/model/binders.h"
#include "lib/model/context_end.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/primary_refs.h"
#include "lib/track/setup.h"
#include "lib/track/victims.h"

static void end_primary(struct model *model, struct device *device, const struct event *event,
                        int64_t cost) {
    context_end(model, device->primary, event, cost, false);
    primary_refs_settle(model, device);
    setup_primary_ended(device, event);
}

void primary_before_retain(struct model *model, struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    call->thread->contexts.opening_device = call->device;
    if (!primary_if_active(device) && !device->pending)
        call->checked = check_context_rules(model, &call->event, call->device);
    call->thread->contexts.retained_default = call->thread->contexts.found_none && !call->device;
    device->pending++;
}

/* The runtime binds a primary before it retains it, having the handle from a private table. The
 * record that was made for that unknown handle becomes the primary's. */
static struct context *begin_primary(struct model *model, const struct lifecycle_call *call) {
    struct context *context = context_by_handle(model, call->handle);
    if (!context || !context->adopted || context->logged)
        return context_add(model, CONTEXT_PRIMARY, call->device, call->handle, &call->event,
                           call->cost);
    binders_move_to_primary(context, &model->devices[call->device]);
    context->kind = CONTEXT_PRIMARY;
    context->adopted = false;
    context->device = call->device;
    context->created = call->event;
    context->create_cost = call->cost;
    model_advance(model);
    return context;
}

static void learn_handle(struct model *model, struct context *primary, uintptr_t handle) {
    struct context *stand_by = context_by_handle(model, handle);
    if (stand_by && stand_by->adopted && !stand_by->logged && stand_by->state == CONTEXT_ALIVE) {
        binders_move_to_primary(stand_by, &model->devices[primary->device]);
        context_discard(model, stand_by);
    }
    context_set_handle(model, primary, handle);
}

uint32_t primary_after_retain(struct model *model, const struct lifecycle_call *call,
                              int64_t driver_id) {
    struct device *device = &model->devices[call->device];
    struct context *primary = primary_if_active(device);
    device->pending--;
    if (call->result != RESULT_SUCCESS) {
        if (primary && !device->count && !device->pending)
            end_primary(model, device, &device->ending, 0);
        return 0;
    }
    int64_t known_id = primary ? primary->identity.driver_id : UNKNOWN;
    bool newer = known_id != UNKNOWN && driver_id > known_id;
    if (newer &&
        device->greens) { /* one of them revived it, and has its resources in this record */
        primary->retained = false;
    } else if (newer) {
        end_primary(model, device, device->ending.call ? &device->ending : &call->event, 0);
        primary = NULL;
    }
    bool learn = !primary || !primary->retained;
    if (!primary) {
        primary = device->primary = begin_primary(model, call);
        context_count_opening(model, primary);
    } else if (learn) {
        learn_handle(model, primary, call->handle);
    }
    if (primary && learn) {
        primary->retained = true;
        primary->identity.driver_id = driver_id;
        if (!call->checked)
            check_opened_count(model, &call->event, primary);
    }
    if (primary && !primary->held_back)
        context_log(model, primary, LOG_RECORD);
    device->count++;
    primary_refs_take(model, call->thread, call->device, &call->event);
    if (primary && learn)
        check_second_context(model, primary, false);
    return primary && learn ? primary->id : 0;
}

/* At exit other threads are as good as gone, and the driver mostly refuses the release. */
static void check_current(struct model *model, const struct lifecycle_call *call,
                          struct context *primary) {
    if (!model_is_exiting(model, &call->event))
        check_primary_while_current(model, call->thread, primary, &call->event, false);
}

void primary_before_release(struct model *model, struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    device->ending = call->event;
    call->checked = device->count == 1 && !device->pending && !device->greens &&
                    primary_if_active(device) && !call_is_in_callback(call);
    if (!call->checked)
        return;
    event_cache_flush_all(model);
    check_current(model, call, device->primary);
}

static void drop_reference(struct model *model, struct device *device,
                           const struct lifecycle_call *call) {
    device->count--;
    if (device->count > 0 || device->pending || !primary_if_active(device) ||
        call->result != RESULT_SUCCESS)
        return;
    if (call->still_active) /* code that we do not see holds it too */
        return;
    if (!call->checked)
        check_current(model, call, device->primary);
    end_primary(model, device, &call->event, call->cost);
}

static void note_theft(struct model *model, struct device *device, const struct event *event) {
    if (primary_refs_find_other(device, primary_refs_holder(model, event)))
        device->theft = *event;
}

void primary_after_release(struct model *model, const struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    const struct reference *own =
        primary_refs_find_own(device, primary_refs_holder(model, &call->event));
    bool late = call->result == RESULT_DEINITIALIZED;
    if (call->result == RESULT_INVALID_CONTEXT ||
        (call->result == RESULT_NOT_PERMITTED && !call_is_in_callback(call)))
        report_refused_release(model, call, own);
    if (call->result != RESULT_SUCCESS && !late)
        return;
    if (!own && !late && log_is_complete(&model->log))
        report_unearned_release(model, call);
    /* With nothing to release, the unsuffixed call succeeds and does nothing. */
    bool counted = device->count > device->greens;
    if (!own && counted)
        note_theft(model, device, &call->event);
    if (own || counted)
        primary_refs_give_back(model, call->thread, call->device, &call->event, late);
    if (counted) {
        device->last_release = call->event;
        drop_reference(model, device, call);
    }
}

void primary_before_reset(struct model *model, struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    device->ending = call->event;
    event_cache_flush_all(model);
    call->context = primary_if_active(device) ? device->primary->id : 0;
}

static void log_reset(struct model *model, const struct lifecycle_call *call) {
    struct log *log = &model->log;
    context_log(model, context_by_id(model, call->context), LOG_RECORD);
    log_begin_event(log, "reset", &call->event);
    log_number(log, "device", call->device);
    log_number_or_null(log, "context", call->context, call->context);
    log_string(log, "holder", library_name(primary_refs_holder(model, &call->event)));
    log_end(log);
}

void primary_after_reset(struct model *model, const struct lifecycle_call *call, bool drops) {
    struct device *device = &model->devices[call->device];
    if (call->result == RESULT_NOT_PERMITTED && !call_is_in_callback(call))
        report_refused_reset(model, call);
    if (call->result != RESULT_SUCCESS)
        return;
    /* A retain on another thread may have ended it for us, and begun the next. */
    struct context *primary = primary_if_active(device);
    bool ours = primary && primary->id == call->context;
    if (ours) {
        check_reset_in_use(model, call, primary);
        track_reset_victims(model, call, primary);
        check_primary_while_current(model, call->thread, primary, &call->event, true);
    }
    bool clears_log = primary_refs_settle(model, device);
    if (drops && device->count > 0) {
        device->count--;
        if (!primary_refs_drop(device, primary_refs_holder(model, &call->event)))
            note_theft(model, device, &call->event);
    }
    device->last_reset = call->event;
    setup_primary_ended(device, &call->event);
    if (clears_log || (ours && primary->logged) || busy_allows_history(model, &call->event))
        log_reset(model, call);
    if (ours)
        end_primary(model, device, &call->event, call->cost);
}

uint32_t primary_add_green(struct model *model, const struct lifecycle_call *call) {
    struct device *device = model_device(model, call->device);
    if (!device)
        return 0;
    device->count++;
    device->greens++;
    if (!primary_if_active(device)) {
        uintptr_t handle = device->primary ? device->primary->handle : 0;
        device->primary =
            context_add(model, CONTEXT_PRIMARY, call->device, handle, &call->event, 0);
        if (!device->primary)
            return 0;
        device->primary->identity.cupti_missing = "only green contexts held it";
        context_count_opening(model, device->primary);
        context_log_identity(model, device->primary);
    }
    return device->primary->id;
}

void primary_remove_green(struct model *model, const struct lifecycle_call *call, int ordinal) {
    struct device *device = model_device(model, ordinal);
    if (!device || !device->greens)
        return;
    device->greens--;
    device->ending = call->event;
    struct lifecycle_call release = *call;
    release.checked = false; /* that was of the green context, not of its primary */
    drop_reference(model, device, &release);
}
