/* Every use of what one call ended is a symptom of that call. */
#include "lib/checks/use_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"

static bool open_use(struct finding *finding, struct model *model, const char *role,
                     const struct event *event, struct context *context) {
    if (!finding_open(finding, model, CHECK_USE_AFTER_DESTROY, SEVERITY_ERROR,
                      context->ended.stack))
        return false;
    finding_add_event(finding, role, event, context);
    finding_add_ended(finding, context);
    finding_blame(finding);
    return true;
}

void report_dead_context(struct model *model, const char *role, const struct event *event,
                         struct context *context, struct thread *thread) {
    struct finding finding;
    if (!open_use(&finding, model, role, event, context))
        return;
    if (thread)
        finding_add_bound(&finding, thread, thread_top(thread));
    finding_add_created(&finding, context);
    finding_close(&finding,
                  context->kind == CONTEXT_PRIMARY
                      ? "hold a reference while working, and retain the primary again after a reset"
                      : "end the context only after its last use, and forget its handle then",
                  "%s %s context #%u after it was %s", event->call,
                  thread ? "ran under" : "was given", context->id, context_how_ended(context));
}

/* Only for the rest of the story: they are no fault in themselves. */
static void add_graph_parts(struct finding *finding, const struct resource *resource,
                            const struct inputs *inputs) {
    for (unsigned i = 0; i < inputs->count; i++) {
        const struct resource *part = resource_find(finding->model, inputs->items[i].handle);
        if (part && part != resource && part->kind == inputs->items[i].kind &&
            (part->kind == HANDLE_GRAPH || part->kind == HANDLE_NODE))
            finding_add_made(finding, part);
    }
}

void report_dead_resource(struct model *model, const struct event *event,
                          const struct resource *resource, const struct inputs *inputs) {
    struct context *context = context_by_id(model, resource->context);
    struct finding finding;
    if (!context || !open_use(&finding, model, "used", event, context))
        return;
    finding_add_made(&finding, resource);
    add_graph_parts(&finding, resource, inputs);
    finding_add_created(&finding, context);
    const struct stack *made = model_stack(model, &resource->made);
    const struct module *maker = made ? made->frames[0]->module : NULL;
    const char *kind = handle_kind_names[resource->kind];
    finding_close(&finding,
                  maker && maker->origin == ORIGIN_NVIDIA
                      ? "destroy the library's handle before its context ends, and make a new one "
                        "afterwards"
                      : "finish with what a context owns before ending it: it all ends with it",
                  "%s used %s %s that %s made in context #%u, after that context was %s",
                  event->call, strchr("ae", kind[0]) ? "an" : "a", kind,
                  library_name(model_library(model, &resource->made)), context->id,
                  context_how_ended(context));
}
