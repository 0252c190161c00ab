#include "lib/checks/use_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/shared_events.h"
#include "lib/model/call_record.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/primary_refs.h"

void report_refused_reset(struct model *model, const struct lifecycle_call *call) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_RESET_IN_USE, SEVERITY_ERROR, call->event.stack))
        return;
    finding_add_event(&finding, "reset", &call->event, model->devices[call->device].primary);
    finding_add_greens(&finding, call->device);
    finding_close(&finding, "destroy the device's green contexts first",
                  "the driver refused to reset GPU %d's primary context while green contexts live",
                  call->device);
}

void check_reset_in_use(struct model *model, const struct lifecycle_call *call,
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

void report_work_after_reset(struct model *model, const struct event *work, struct context *context,
                             const struct resource *memory, unsigned allocations) {
    struct context *primary = context_by_id(model, memory->context);
    struct finding finding;
    if (!primary ||
        !finding_open(&finding, model, CHECK_RESET_IN_USE, SEVERITY_WARNING, primary->ended.stack))
        return;
    finding_add_event(&finding, "worked again", work, context);
    if (!allocations)
        finding_detail(&finding, "it was given a pointer into the freed allocation");
    finding_add_ended(&finding, primary);
    finding_blame(&finding);
    finding_add_made(&finding, memory);
    if (allocations > 1)
        finding_detail(&finding, "the first of %u that the reset freed", allocations);
    finding_close(&finding,
                  "remove the reset: it frees every library's memory and tells none of them, so "
                  "results may be wrong with no error",
                  "%s reset GPU %d's primary context, which freed the memory of %s, and %s then "
                  "went on working",
                  library_name(model_library(model, &primary->ended)), primary->device,
                  library_name(model_library(model, &memory->made)),
                  library_name(model_library(model, work)));
}
