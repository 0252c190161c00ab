#include "lib/checks/failure_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/call_record.h"

void explain_fork(struct model *model, const struct failure *failure) {
    const struct call *call = failure->call;
    struct stack_names names = runtime_frames_of(model, &failure->event);
    /* The runtime's work fails in the query or cuInit that it begins with. */
    bool probe = !names.real_work && ((call->flags & CALL_QUERY) || !strcmp(call->name, "cuInit"));
    if (probe && (call->flags & CALL_QUERY) && !names.from_runtime)
        return;
    model->used_after_fork |= !probe && !model_is_exiting(model, &failure->event);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_USE_AFTER_FORK,
                      model->used_after_fork ? SEVERITY_ERROR : SEVERITY_NOTE, 0))
        return;
    const struct stack *init = model_stack(model, &model->init);
    finding_add_event(&finding, "used in the child", &failure->event, NULL);
    finding_add_event(&finding, "forked", &model->fork, NULL);
    finding_add_event(&finding, "initialised in the parent", &model->init, NULL);
    finding_blame(&finding);
    finding_close(&finding,
                  "fork before CUDA is initialised, or start the child with exec (in Python, the "
                  "\"spawn\" start method)",
                  "%s failed in a forked child, since %s had initialised CUDA in its parent%s",
                  failure->event.call, library_name(model_library(model, &model->init)),
                  init && init->importing ? " during an import" : "");
}
