#include "lib/findings/shared_events.h"

#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

bool finding_add_emptied(struct finding *finding, struct thread *thread) {
    if (!thread->left)
        return false;
    struct model *model = finding->model;
    const struct stack_slot *last = &thread->slots[1]; /* a pop leaves its slot as it was */
    struct event event = thread_event(thread, thread->left);
    enum op op = entry_op(thread->left);
    finding_add_event(finding,
                      op == OP_DESTROY || op == OP_DETACH ? "destroyed and popped" : "popped",
                      &event, context_of_slot(model, last));
    finding_blame(finding);
    if (RELAXED_LOAD(last->pushed) & BOUND_ORPHANED)
        finding_add_event(finding, "destroyed and popped", &thread->orphaned_by,
                          context_by_id(model, entry_context(thread->orphan)));
    finding_add_bound(finding, thread, last);
    return true;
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
