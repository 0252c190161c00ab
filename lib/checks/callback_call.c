#include "lib/checks/callback_checks.h"
#include "lib/findings/findings.h"

static const struct {
    const char *name, *role;
} kinds[] = {
    [CALLBACK_HOST_FUNCTION] = {"a host function", "queued"},
    [CALLBACK_OF_STREAM] = {"a stream callback", "queued"},
    [CALLBACK_OF_NODE] = {"a graph's host node", "queued in a graph"},
    [CALLBACK_DESTRUCTOR] = {"a user object's destructor", "registered"},
};

void report_callback_call(struct model *model, const struct event *called,
                          const struct callback *callback) {
    struct finding finding;
    const struct stack *stack = model_stack(model, called);
    /* One call of the runtime is several refused calls of the driver, all from one call site. */
    if (!finding_open(&finding, model, CHECK_CALLBACK_CALL, SEVERITY_ERROR,
                      hash_mix(callback->key.function, stack ? stack->site : 0)))
        return;
    finding_add_event(&finding, "called", called, NULL);
    finding_add_event(&finding, kinds[callback->key.kind].role, &callback->queued, NULL);
    if (!callback->queued.call)
        finding_remark(
            &finding,
            "where it was queued is not known: functions were queued from too many places");
    finding_close(
        &finding,
        "let the function only set a flag or fill a queue, and make the call on one of the "
        "program's own threads; to free memory in stream order, use cuMemFreeAsync (cudaFreeAsync)",
        "%s was called inside %s, where the driver refuses it", called->call,
        kinds[callback->key.kind].name);
}
