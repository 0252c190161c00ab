#include "lib/checks/failure_checks.h"
#include "lib/findings/finding.h"
#include "lib/findings/findings.h"
#include "lib/model/call_record.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

void report_unexplained(struct model *model, struct thread *thread, const struct failure *failure) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_UNEXPLAINED_FAILURE, SEVERITY_NOTE,
                      (uint64_t)failure->result << 32 | failure->event.stack))
        return;
    finding_add_event(&finding, "failed", &failure->event,
                      context_of_slot(model, thread_top(thread)));
    finding_close(
        &finding,
        "no check knows who caused this; if the program expects the error, nothing is wrong",
        "%s failed with %s (%d), and ctxsan cannot tell why", failure->event.call,
        result_name(failure->result), failure->result);
}
