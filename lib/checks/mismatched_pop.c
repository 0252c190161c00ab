#include "lib/checks/stack_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

void check_mismatched_pop(struct model *model, struct thread *thread, stack_entry bound) {
    const struct stack_slot *top = thread_top(thread);
    bool orphaned = RELAXED_LOAD(top->pushed) & BOUND_ORPHANED;
    stack_entry pushed = orphaned ? thread->orphan : RELAXED_LOAD(top->pushed);
    struct context *expected = context_by_id(model, entry_context(pushed));
    struct context *actual = context_of_slot(model, top);
    struct finding finding;
    if (!expected || !actual || (!orphaned && expected->handle == actual->handle) ||
        !finding_open(&finding, model, CHECK_MISMATCHED_POP, SEVERITY_NOTE, entry_stack(bound)))
        return;
    struct event pop = thread_event_now(thread, bound), push = thread_event(thread, pushed);
    finding_add_event(&finding, "popped", &pop, actual);
    if (orphaned)
        finding_add_event(&finding, "destroyed and popped", &thread->orphaned_by, expected);
    else
        finding_add_bound(&finding, thread, top);
    finding_add_event(&finding, "pushed", &push, expected);
    finding_close(&finding,
                  orphaned ? "do not pop after destroying the top context: the destroy pops it"
                           : "between a push and its pop, switch with push and pop too",
                  "a pop returned context #%u, but the matching push put context #%u there",
                  actual->id, expected->id);
}
