#include "lib/track/primary.h"

#include "lib/checks/checks.h"
#include "lib/checks/rules.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/primary_refs.h"

static void end_primary(struct model *model, struct device *device, const struct event *event,
                        int64_t cost) {
    context_end(model, device->primary, event, cost, false);
    primary_refs_mark_before_reset(device);
}

void primary_before_retain(struct model *model, const struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    if (!primary_if_active(device) && !device->pending)
        rules_check_context(model, &call->event, call->device);
    device->pending++;
}

/* The runtime binds a primary before it retains it, having the handle from a private table. The
 * record that was made for that unknown handle becomes the primary's. */
static struct context *begin_primary(struct model *model, const struct lifecycle_call *call) {
    struct context *context = context_by_handle(model, call->handle);
    if (!context || !context->adopted || context->logged)
        return context_add(model, CONTEXT_PRIMARY, call->device, call->handle, &call->event,
                           call->cost);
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
    if (stand_by && stand_by->adopted && !stand_by->logged && stand_by->state == CONTEXT_ALIVE)
        context_discard(model, stand_by);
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
    if (!primary)
        primary = device->primary = begin_primary(model, call);
    else if (learn)
        learn_handle(model, primary, call->handle);
    if (primary && learn) {
        primary->retained = true;
        primary->identity.driver_id = driver_id;
    }
    context_log(model, primary, LOG_RECORD);
    device->count++;
    primary_refs_take(model, call->device, &call->event);
    return primary && learn ? primary->id : 0;
}

/* At exit other threads are as good as gone, and the driver mostly refuses the release. */
static void check_current(struct model *model, const struct lifecycle_call *call,
                          struct context *primary) {
    if (!model_is_exiting(model, &call->event))
        current_check_primary(model, call->thread, primary, &call->event, false);
}

void primary_before_release(struct model *model, struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    device->ending = call->event;
    call->checked =
        device->count == 1 && !device->pending && !device->greens && primary_if_active(device);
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

static void finding_add_greens(struct finding *finding, int ordinal) {
    unsigned told = 0;
    for (struct context *context = finding->model->by_id; context && told < 2;
         context = context->by_id.next) {
        if (context->kind == CONTEXT_GREEN && context->device == ordinal &&
            !context_has_ended(context)) {
            finding_add_event(finding, "green context created", &context->created, context);
            told++;
        }
    }
}

static void report_refused(struct model *model, const struct lifecycle_call *call,
                           const struct reference *own) {
    struct device *device = &model->devices[call->device];
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_OVER_RELEASE, SEVERITY_ERROR, call->event.stack))
        return;
    finding_add_event(&finding, "released", &call->event, device->primary);
    finding_add_event(&finding, "released earlier", &device->last_release, device->primary);
    /* Whoever still had a reference, or only cleans up at exit, is the victim. */
    bool victim = own || model_is_exiting(model, &call->event);
    if (victim)
        finding_blame(&finding);
    finding_add_event(&finding, "reset", &device->last_reset, device->primary);
    if (victim && !device->last_release.call)
        finding_blame(&finding);
    finding_add_greens(&finding, call->device);
    finding_add_created(&finding, device->primary);
    finding_close(&finding, "release exactly once for each cuDevicePrimaryCtxRetain",
                  "the driver refused a release of GPU %d's primary context by %s: %s",
                  call->device, library_name(primary_refs_holder(model, &call->event)),
                  device->greens ? "only green contexts hold it" : "no reference was left");
}

static void report_unearned(struct model *model, const struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    const struct library *holder = primary_refs_holder(model, &call->event);
    const struct reference *other = primary_refs_find_other(device, holder);
    bool ends = other && device->count == 1 && primary_if_active(device);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_OVER_RELEASE, ends ? SEVERITY_ERROR : SEVERITY_WARNING,
                      call->event.stack))
        return;
    finding_add_event(&finding, "released", &call->event, device->primary);
    if (primary_refs_holder(model, &device->last_release) == holder)
        finding_add_event(&finding, "released earlier", &device->last_release, device->primary);
    if (other)
        finding_add_event(&finding, "retained", &other->taken, device->primary);
    else
        finding_add_created(&finding, device->primary);
    const char *help = "release only the references that this library retained";
    if (ends)
        finding_close(&finding, help,
                      "%s held no reference, yet its release ended GPU %d's primary context "
                      "under %s",
                      library_name(holder), call->device, library_name(other->holder));
    else
        finding_close(&finding, help,
                      "%s released GPU %d's primary context more often than it retained it",
                      library_name(holder), call->device);
}

void primary_after_release(struct model *model, const struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    struct reference *own = primary_refs_find_own(model, device, &call->event);
    bool late = call->result == RESULT_DEINITIALIZED;
    if (call->result == RESULT_INVALID_CONTEXT || call->result == RESULT_NOT_PERMITTED)
        report_refused(model, call, own);
    if (call->result != RESULT_SUCCESS && !late)
        return;
    if (!own && !late && log_is_complete(&model->log))
        report_unearned(model, call);
    /* With nothing to release, the unsuffixed call succeeds and does nothing. */
    bool counted = device->count > device->greens;
    if (own || counted)
        primary_refs_give_back(model, call->device, own, &call->event, late);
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

static void report_reset_refused(struct model *model, const struct lifecycle_call *call) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_RESET_IN_USE, SEVERITY_ERROR, call->event.stack))
        return;
    finding_add_event(&finding, "reset", &call->event, model->devices[call->device].primary);
    finding_add_greens(&finding, call->device);
    finding_close(&finding, "destroy the device's green contexts first",
                  "the driver refused to reset GPU %d's primary context while green contexts live",
                  call->device);
}

static void check_reset_under_others(struct model *model, const struct lifecycle_call *call,
                                     struct context *primary) {
    const struct library *library = model_library(model, &call->event);
    const struct reference *other = primary_refs_find_other(
        &model->devices[call->device], primary_refs_holder(model, &call->event));
    const struct resource *resource;
    event_cache_flush_all(model);
    DL_FOREACH (primary->resources, resource)
        if (model_library(model, &resource->made) != library)
            break;
    struct finding finding;
    if ((!other && !resource) ||
        !finding_open(&finding, model, CHECK_RESET_IN_USE, SEVERITY_NOTE, call->event.stack))
        return;
    finding_add_event(&finding, "reset", &call->event, primary);
    if (resource)
        finding_add_made(&finding, resource);
    if (other)
        finding_add_event(&finding, "retained", &other->taken, primary);
    finding_close(&finding, "leave resets to the program's owner, once its libraries are done",
                  "%s reset GPU %d's primary context while %s held %s", library_name(library),
                  call->device,
                  library_name(resource ? model_library(model, &resource->made) : other->holder),
                  resource ? "resources in it" : "a reference to it");
}

void primary_after_reset(struct model *model, const struct lifecycle_call *call, bool drops) {
    struct device *device = &model->devices[call->device];
    if (call->result == RESULT_NOT_PERMITTED)
        report_reset_refused(model, call);
    if (call->result != RESULT_SUCCESS)
        return;
    /* A retain on another thread may have ended it for us, and begun the next. */
    struct context *primary = primary_if_active(device);
    bool ours = primary && primary->id == call->context;
    if (ours) {
        check_reset_under_others(model, call, primary);
        current_check_primary(model, call->thread, primary, &call->event, true);
    }
    if (drops && device->count > 0) {
        struct reference *own = primary_refs_find_own(model, device, &call->event);
        device->count--;
        if (own)
            own->count--;
    }
    device->last_reset = call->event;
    struct log *log = &model->log;
    log_begin_event(log, "reset", &call->event);
    log_number(log, "device", call->device);
    log_number_or_null(log, "context", call->context, call->context);
    log_string(log, "holder", library_name(primary_refs_holder(model, &call->event)));
    log_end(log);
    primary_refs_mark_before_reset(device);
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
        context_log(model, device->primary, LOG_RECORD);
    }
    return device->primary->id;
}

void primary_remove_green(struct model *model, const struct lifecycle_call *call, int ordinal) {
    struct device *device = model_device(model, ordinal);
    if (!device || !device->greens)
        return;
    device->greens--;
    device->ending = call->event;
    drop_reference(model, device, call);
}
