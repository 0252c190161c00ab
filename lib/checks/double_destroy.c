#include "lib/checks/context_checks.h"
#include "lib/findings/findings.h"

void report_double_destroy(struct model *model, const struct event *event,
                           struct context *context) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_DOUBLE_DESTROY, SEVERITY_ERROR, event->stack))
        return;
    finding_add_event(&finding, "destroyed again", event, context);
    finding_add_ended(&finding, context);
    finding_add_created(&finding, context);
    finding_close(&finding, "give the context one owner, and clear its handle after destroying it",
                  "context #%u was destroyed twice", context->id);
}
