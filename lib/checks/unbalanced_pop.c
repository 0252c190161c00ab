#include "lib/checks/stack_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/print.h"
#include "lib/findings/shared_events.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/switches.h"

void report_empty_pop(struct model *model, struct thread *thread, stack_entry bound) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_UNBALANCED_POP, SEVERITY_WARNING, entry_stack(bound)))
        return;
    struct event event = thread_event_now(thread, bound);
    finding_add_event(&finding, "popped", &event, NULL);
    finding_add_emptied(&finding, thread, switch_by_pop(model, thread, &event));
    finding.cause = 0;
    char label[THREAD_LABEL_SIZE];
    finding_close(&finding, "pop once for each push that succeeded; cuCtxDestroy pops by itself",
                  "thread %s popped an empty context stack", thread_label(&thread->who, label));
}
