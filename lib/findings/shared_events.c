#include "lib/findings/shared_events.h"

#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

void finding_add_popped(struct finding *finding, const struct thread *thread,
                        const struct stack_slot *slot) {
    struct event event = thread_event(thread, slot->popped);
    enum op op = entry_op(slot->popped);
    event.label = slot->popped_label;
    finding_add_event(finding,
                      op == OP_DESTROY || op == OP_DETACH ? "destroyed and popped" : "popped",
                      &event, context_of_slot(finding->model, slot));
    finding_blame(finding);
}

void finding_add_emptied(struct finding *finding, struct thread *thread,
                         const struct stack_slot *last) {
    if (!last)
        return;
    finding_add_popped(finding, thread, last);
    if (RELAXED_LOAD(last->pushed) & BOUND_ORPHANED)
        finding_add_event(finding, "destroyed and popped", &thread->orphaned_by,
                          context_by_id(finding->model, entry_context(thread->orphan)));
    finding_add_bound(finding, thread, last);
}

void finding_add_greens(struct finding *finding, int ordinal) {
    unsigned added = 0;
    for (struct context *context = finding->model->contexts.alive; context && added < 2;
         context = context->next) {
        if (context->kind == CONTEXT_GREEN && context->device == ordinal) {
            finding_add_event(finding, "green context created", &context->created, context);
            added++;
        }
    }
}
