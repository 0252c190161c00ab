#include "lib/checks/context_checks.h"
#include "lib/findings/findings.h"

void report_null_destroy(struct model *model, const struct event *event) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_INVALID_DESTROY, SEVERITY_NOTE, event->stack))
        return;
    finding_add_event(&finding, "destroyed", event, NULL);
    finding_close(&finding, "skip the call when no context was created", "%s was given NULL",
                  event->call);
}

void report_invalid_destroy(struct model *model, const struct event *event,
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
