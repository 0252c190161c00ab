#include "lib/checks/stack_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/print.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

static void report_push(struct model *model, struct thread *thread, unsigned depth,
                        enum severity severity, const char *what) {
    stack_entry pushed = RELAXED_LOAD(thread->slots[depth].pushed);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_UNBALANCED_PUSH, severity, entry_stack(pushed)))
        return;
    struct event event = thread_event(thread, pushed);
    event.label = RELAXED_LOAD(thread->slots[depth].pushed_label);
    struct context *context = context_by_id(model, entry_context(pushed));
    finding_add_event(&finding, "pushed", &event, context);
    if (depth > 1)
        finding_add_bound(&finding, thread, &thread->slots[depth - 1]);
    finding_add_created(&finding, context);
    char label[THREAD_LABEL_SIZE];
    finding_close(&finding, "pop it on every path out of this code, or use cuCtxSetCurrent",
                  "context #%u was pushed and not popped on thread %s: %s", entry_context(pushed),
                  thread_label(&thread->who, label), what);
}

void report_growing_stack(struct model *model, struct thread *thread) {
    report_push(model, thread, thread_depth(thread), SEVERITY_WARNING, "its stack keeps growing");
}

void check_left_pushed(struct model *model, struct thread *thread, enum left_at when) {
    bool warned = false;
    for (unsigned depth = thread_depth(thread); depth; depth--) {
        unsigned times = thread_times_pushed(thread, depth);
        bool sure = depth > 1 && (when != LEFT_ON_RUNNING_THREAD || times > 1);
        if (times && (sure || !warned))
            report_push(model, thread, depth, sure ? SEVERITY_WARNING : SEVERITY_NOTE,
                        when == LEFT_AT_THREAD_END ? "the thread ended" : "the process ended");
        warned |= times && sure;
    }
}
