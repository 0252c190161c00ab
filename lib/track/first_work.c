#include "lib/track/first_work.h"

#include "lib/checks/setup_checks.h"
#include "lib/model/contexts.h"
#include "lib/track/choices.h"

/* A program with one context on one GPU, as most have, needs no stack for its first work. */
bool first_work_matters(const struct model *model, const struct context *context) {
    if (!context || context->worked || context->state != CONTEXT_ALIVE ||
        (unsigned)context->device >= MAX_DEVICES)
        return false;
    const struct device *device = &model->devices[context->device];
    bool alone = !model->contexts.alive->next;
    return primary_if_active(device) && (!alone || device->flags.lost);
}

void track_first_work(struct model *model, struct thread *thread, struct context *context,
                      const struct event *event) {
    struct context *owner = context_resource_owner(model, context);
    if (context->kind == CONTEXT_GREEN)
        check_green_overlap(model, context);
    if (context->kind == CONTEXT_PRIMARY && context->device == 0 && choices_are_kept(model))
        check_implicit_device(model, thread, context, event);
    if (!owner || owner->worked)
        return;
    if (owner->kind == CONTEXT_PRIMARY)
        check_lost_flags(model, owner, event);
    check_second_context(model, owner, true);
}
