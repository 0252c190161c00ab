/* What was set in a context that has ended is blamed on that end. The viewer has the other half of
 * this check, for host memory. */
#include "lib/checks/use_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/configured.h"
#include "lib/model/contexts.h"

static bool open_loss(struct finding *finding, struct model *model, enum severity severity,
                      const struct event *use, struct context *context, struct context *ended,
                      const struct setting *setting) {
    if (!ended || !finding_open(finding, model, CHECK_LOST_IN_RESET, severity,
                                (uint64_t)setting->set.stack << 32 | ended->ended.stack))
        return false;
    finding_add_event(finding, "used", use, context);
    finding_add_ended(finding, ended);
    finding_blame(finding);
    finding_add_event(finding, "set", &setting->set, ended);
    return true;
}

void report_lost_attribute(struct model *model, const struct failure *failure,
                           struct context *context, const struct setting *setting,
                           const char *what) {
    struct context *ended = context_by_id(model, setting->context);
    struct finding finding;
    if (!open_loss(&finding, model, SEVERITY_ERROR, &failure->event, context, ended, setting))
        return;
    finding_detail(&finding, "to %d", setting->value);
    finding_close(&finding,
                  "set a kernel's attributes once for each context, not once for the process",
                  "%s failed with %s: the kernel's %s was set in context #%u, and lost when that "
                  "was %s",
                  failure->event.call, result_name(failure->result), what, ended->id,
                  context_how_ended(ended));
}

void report_lost_variable(struct model *model, const struct event *launch, struct context *context,
                          const struct setting *variable) {
    struct context *ended = context_by_id(model, variable->context);
    struct finding finding;
    if (!open_loss(&finding, model, SEVERITY_WARNING, launch, context, ended, variable))
        return;
    finding_field(&finding, "\"variable\":%s", finding_quote(variable->name));
    finding_close(
        &finding, "copy to a constant or global once for each context, not once for the process",
        "%s launched a kernel that may read \"%s\", whose value was lost when context #%u "
        "was %s and has not been set again",
        launch->call, variable->name, ended->id, context_how_ended(ended));
}
