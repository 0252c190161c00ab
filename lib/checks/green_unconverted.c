#include "lib/checks/failure_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/call_record.h"
#include "lib/model/contexts.h"

bool explain_unconverted(struct model *model, const struct failure *failure) {
    struct context *context =
        context_by_handle(model, inputs_first(&failure->inputs, HANDLE_CONTEXT));
    if (!context || context->kind != CONTEXT_GREEN || context->converted ||
        context->state != CONTEXT_ALIVE)
        return false;
    struct finding finding;
    if (finding_open(&finding, model, CHECK_GREEN_UNCONVERTED, SEVERITY_ERROR,
                     failure->event.stack)) {
        finding_add_event(&finding, "used", &failure->event, context);
        finding_add_created(&finding, context);
        finding_close(&finding,
                      "pass the context that cuCtxFromGreenCtx returns; a cast is not enough",
                      "%s was given the green handle of context #%u, which was never converted",
                      failure->event.call, context->id);
    }
    return true;
}
