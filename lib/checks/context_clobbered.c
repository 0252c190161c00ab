#include "lib/checks/stack_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

/* The owner called the library, which has called it back and may yet restore its context. */
static bool is_called_back(const struct stack *use, unsigned replacer) {
    bool inside = false;
    for (unsigned i = 0; use && i < use->count; i++) {
        const struct module *module = use->frames[i]->module;
        if (module && inside && module->library == use->library)
            return true;
        inside |= module && module->library && module->library->id == replacer;
    }
    return false;
}

void check_clobbered(struct model *model, struct thread *thread, const struct event *event) {
    struct stack_slot *top = thread_top(thread);
    stack_entry bound = RELAXED_LOAD(top->bound);
    struct context *own = context_by_id(model, entry_context(top->displaced));
    struct context *replacement = context_of_slot(model, top);
    if (!own || !replacement || context_has_ended(own)) { /* the owner has moved on */
        RELAXED_STORE(top->bound, bound & ~(stack_entry)BOUND_DISPLACES);
        return;
    }
    struct finding finding;
    if (is_called_back(model_stack(model, event), entry_library(bound)) ||
        !finding_open(&finding, model, CHECK_CONTEXT_CLOBBERED, SEVERITY_WARNING,
                      entry_stack(bound)))
        return;
    struct event set = thread_event(thread, bound), before = thread_event(thread, top->displaced);
    finding_cite(&finding, own);
    finding_add_event(&finding, "used", event, replacement);
    finding_add_event(&finding, "switched", &set, replacement);
    finding_blame(&finding);
    if (entry_op(top->displaced) != OP_CREATE)
        finding_add_event(&finding, "made current", &before, own);
    finding_add_created(&finding, own);
    finding_close(&finding,
                  "restore the context itself (cuCtxGetCurrent, or push and pop), not its device: "
                  "cudaSetDevice binds the primary context",
                  "%s replaced context #%u with context #%u, and %s then worked under the "
                  "replacement",
                  library_name(model_library(model, &set)), own->id, replacement->id,
                  library_name(model_library(model, event)));
}
