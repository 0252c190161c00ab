#include "lib/checks/context_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/shared_events.h"
#include "lib/model/call_record.h"
#include "lib/model/contexts.h"
#include "lib/model/primary_refs.h"

static const char OWNERS_ONLY[] = "only the library that retained the context may release it; "
                                  "leave out a close() or reset that does it for another";

static const char *holder_name(const struct model *model, const struct event *event) {
    return library_name(primary_refs_holder(model, event));
}

static bool is_reset(const struct event *event) {
    return strstr(event->call, "Reset");
}

/* The caller did hold a reference, and another library's call took it away. */
static void tell_theft(struct finding *finding, const struct lifecycle_call *call,
                       const struct reference *own) {
    struct model *model = finding->model;
    struct device *device = &model->devices[call->device];
    const struct event *theft = &device->theft;
    finding_add_event(finding, is_reset(theft) ? "reset" : "released earlier", theft,
                      device->primary);
    finding_blame(finding);
    finding_detail(finding, "%s held no reference of its own", holder_name(model, theft));
    finding_add_event(finding, "retained", &own->taken, device->primary);
    finding_detail(finding, "the reference that was taken away");
    if (!is_reset(theft))
        finding_add_event(finding, "reset", &device->last_reset, device->primary);
    finding_close(finding, OWNERS_ONLY,
                  "%s took away %s's reference to GPU %d's primary context, so %s's own release "
                  "failed with %s",
                  holder_name(model, theft), library_name(own->holder), call->device,
                  library_name(own->holder), result_name(call->result));
}

void report_refused_release(struct model *model, const struct lifecycle_call *call,
                            const struct reference *own) {
    struct device *device = &model->devices[call->device];
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_OVER_RELEASE, SEVERITY_ERROR, call->event.stack))
        return;
    finding_add_event(&finding, "released", &call->event, device->primary);
    if (own && device->theft.call && !device->greens &&
        primary_refs_holder(model, &device->theft) != own->holder) {
        tell_theft(&finding, call, own);
        return;
    }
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
                  "the driver refused a release of GPU %d's primary context by %s with %s: %s",
                  call->device, holder_name(model, &call->event), result_name(call->result),
                  device->greens ? "only green contexts hold it" : "no reference was left");
}

void report_unearned_release(struct model *model, const struct lifecycle_call *call) {
    struct device *device = &model->devices[call->device];
    const struct library *holder = primary_refs_holder(model, &call->event);
    const struct reference *other =
        device->count > device->greens ? primary_refs_find_other(device, holder) : NULL;
    bool ends = other && device->count == 1 && primary_if_active(device);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_OVER_RELEASE, ends ? SEVERITY_ERROR : SEVERITY_WARNING,
                      call->event.stack))
        return;
    finding_add_event(&finding, "released", &call->event, device->primary);
    if (primary_refs_holder(model, &device->last_release) == holder)
        finding_add_event(&finding, "released earlier", &device->last_release, device->primary);
    if (other) {
        finding_add_event(&finding, "retained", &other->taken, device->primary);
        finding_detail(&finding, "%s took this reference, and has not released it",
                       library_name(other->holder));
    } else {
        finding_add_created(&finding, device->primary);
    }
    const char *help = OWNERS_ONLY;
    if (ends)
        finding_close(&finding, help,
                      "%s held no reference, yet released one: it took away %s's, the last, and so "
                      "ended GPU %d's primary context",
                      library_name(holder), library_name(other->holder), call->device);
    else if (other)
        finding_close(&finding, help,
                      "%s released GPU %d's primary context more often than it retained it, and so "
                      "took away a reference of %s%s",
                      library_name(holder), call->device, library_name(other->holder),
                      device->count > 1 ? " or another holder" : "");
    else
        finding_close(&finding, help,
                      "%s released GPU %d's primary context more often than it retained it",
                      library_name(holder), call->device);
}
