#include "lib/model/switches.h"

#include "lib/model/shadow_stack.h"

static unsigned callers_in_common(const struct stack *one, const struct stack *other) {
    unsigned count = 0;
    while (count < one->count && count < other->count &&
           one->frames[one->count - 1 - count] == other->frames[other->count - 1 - count])
        count++;
    return count;
}

/* Whether both were made within one call, which had returned by the time of `use`. */
static bool is_guard(const struct model *model, stack_entry entered, stack_entry left,
                     const struct event *use) {
    const struct stack *in = stacks_find(model->stacks, entry_stack(entered));
    const struct stack *out = stacks_find(model->stacks, entry_stack(left));
    const struct stack *user = model_stack(model, use);
    return in && out && user && in != out && in->library == out->library &&
           callers_in_common(in, out) > callers_in_common(out, user);
}

/* Within one library, a function that pushes and pops is as often the fault: its caller counted on
 * the context. */
const struct stack_slot *switch_by_pop(const struct model *model, struct thread *thread,
                                       const struct event *use) {
    const struct stack_slot *top = thread_top(thread), *last = top + 1;
    const struct library *user = model_library(model, use);
    if (!last->popped)
        return NULL;
    if (!user || entry_library(last->popped) == user->id ||
        !is_guard(model, RELAXED_LOAD(last->pushed), last->popped, use))
        return last;
    const struct earlier_slot *earlier = &thread->earlier;
    return entry_library(earlier->slot.popped) == user->id &&
                   earlier->below == RELAXED_LOAD(top->bound)
               ? &earlier->slot
               : NULL;
}

stack_entry switch_restored(const struct model *model, struct thread *thread,
                            const struct event *use) {
    const struct stack_slot *top = thread_top(thread);
    stack_entry bound = RELAXED_LOAD(top->bound);
    return entry_op(bound) == OP_SET && entry_op(top->replaced[0]) == OP_SET &&
                   entry_context(top->replaced[1]) == entry_context(bound) &&
                   is_guard(model, top->replaced[0], bound, use)
               ? top->replaced[1]
               : 0;
}
