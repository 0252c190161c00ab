#include "lib/checks/context_checks.h"
#include "lib/findings/findings.h"

static bool open_rule(struct finding *finding, struct model *model, enum option_id rule,
                      const char *role, const struct event *event) {
    if (!finding_open(finding, model, CHECK_RULE_VIOLATION, SEVERITY_ERROR,
                      (uint64_t)rule << 32 | event->stack))
        return false;
    finding_add_event(finding, role, event, NULL);
    return true;
}

/* Only the call that initialises CUDA counts: every NVIDIA library repeats it. */
void check_init_rules(struct model *model, const struct event *event) {
    const struct stack *stack = model_stack(model, event);
    unsigned forbid = model->options->forbid;
    bool on_import = (forbid & FORBID_INIT_ON_IMPORT) && stack && stack->importing;
    struct finding finding;
    if (model->init.call || !(on_import || (forbid & FORBID_INIT)) ||
        !open_rule(&finding, model, OPTION_FORBID, "initialised", event))
        return;
    finding_close(&finding, "put this call off until the program needs the GPU",
                  "CUDA was initialised%s, which CTXSAN_FORBID forbids",
                  on_import ? " by an import" : "");
}

static void check_device(struct model *model, const struct event *event, int device) {
    const struct options *options = model->options;
    bool listed = device >= 0 && device < MAX_DEVICES && (options->devices >> device & 1);
    if (listed || options->devices == UINT64_MAX)
        return;
    /* Launchers that show each rank fewer GPUs than there are ranks renumber them from 0. */
    if (options->devices_local_rank &&
        (model->local_rank == UNKNOWN ||
         device == (model->device_count > 0 ? model->local_rank % model->device_count
                                            : model->local_rank)))
        return;
    struct finding finding;
    if (open_rule(&finding, model, OPTION_DEVICES, "opened", event))
        finding_close(
            &finding, "select an allowed device on this thread before its first CUDA call",
            "a context was opened on GPU %d, which CTXSAN_DEVICES does not allow", device);
}

static bool was_opened(const struct context *context) {
    return context->state == CONTEXT_ALIVE && !context->adopted &&
           (context->kind != CONTEXT_PRIMARY || context->retained);
}

/* `opened` is the call's own context, or NULL before the call. Returns whether the rule is broken.
 */
static bool check_count(struct model *model, const struct event *event,
                        const struct context *opened) {
    long most = model->options->max_contexts, others = 0;
    struct context *newest = NULL;
    for (struct context *context = model->contexts.alive; most > 0 && context;
         context = context->next) {
        if (context != opened && was_opened(context)) {
            others++;
            newest = context;
        }
    }
    if (most < 0 || others < most)
        return false;
    struct finding finding;
    if (open_rule(&finding, model, OPTION_MAX_CONTEXTS, "opened", event)) {
        finding_add_created(&finding, newest);
        finding_close(&finding, "share one context, or end another before opening this one",
                      "%ld contexts %s alive at once; CTXSAN_MAX_CONTEXTS allows %ld", others + 1,
                      opened ? "are" : "would be", most);
    }
    return true;
}

void check_opened_count(struct model *model, const struct event *event,
                        const struct context *opened) {
    check_count(model, event, opened);
}

bool check_context_rules(struct model *model, const struct event *event, int device) {
    struct finding finding;
    if ((model->options->forbid & FORBID_CONTEXT) &&
        open_rule(&finding, model, OPTION_FORBID, "opened", event))
        finding_close(&finding, "keep this code from touching the GPU",
                      "a context was opened on GPU %d, which CTXSAN_FORBID forbids", device);
    check_device(model, event, device);
    return check_count(model, event, NULL);
}
