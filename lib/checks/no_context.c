/* Where the context is that this thread lacks: current on another thread, or else nowhere. */
#include "lib/checks/failure_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/print.h"
#include "lib/findings/runtime_frames.h"
#include "lib/findings/shared_events.h"
#include "lib/model/call_record.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/switches.h"
#include "lib/model/threads.h"

static void add_elsewhere(struct finding *finding, const struct thread *thread, bool emptied) {
    struct model *model = finding->model;
    FOR_EACH_THREAD (model, other) {
        if (other != thread && thread_depth(other) && thread_is_live(model, other)) {
            finding_add_bound(finding, other, thread_top(other));
            return;
        }
    }
    struct context *newest = NULL;
    for (struct context *context = model->contexts.alive; context; context = context->next)
        if (context->logged || context->held_back)
            newest = context;
    if (!emptied)
        finding_add_created(finding, newest);
}

void explain_no_context(struct model *model, struct thread *thread, const struct failure *failure) {
    if (runtime_will_retry(model, failure->call, &failure->event))
        return;
    if (!thread->first_without_context)
        thread->first_without_context = failure->event.stack;
    const struct stack_slot *emptied = switch_by_pop(model, thread, &failure->event);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_NO_CONTEXT, SEVERITY_ERROR,
                      emptied ? entry_stack(emptied->popped) : thread->first_without_context))
        return;
    finding_add_event(&finding, "used", &failure->event, NULL);
    finding_add_emptied(&finding, thread, emptied);
    add_elsewhere(&finding, thread, emptied);
    char label[THREAD_LABEL_SIZE];
    finding_close(&finding,
                  model->go ? "goroutines move between threads: call runtime.LockOSThread before "
                              "binding the context"
                  : emptied ? "keep the context current until this work is done, or push it again"
                            : "contexts are current per thread: push or set one on this thread, or "
                              "call cudaSetDevice on it",
                  "%s failed on thread %s, which has no current context", failure->event.call,
                  thread_label(&thread->who, label));
}
