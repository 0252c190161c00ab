/* A call that failed, and whose handles belong to different contexts. Much is legal across
 * contexts, so only the driver's refusal makes it a fault. */
#include "lib/checks/use_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/shared_events.h"
#include "lib/model/call_record.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/switches.h"

/* One side of a mismatch: a resource's context, or else one that is current or `named`. */
struct party {
    const struct resource *resource;
    struct context *context;
    bool named;
};

/* Of the calls that are given a context, only an event's record needs it to be the event's. */
static struct context *named_context(struct model *model, const struct failure *failure) {
    uintptr_t target = failure->inputs.target;
    if (!strstr(failure->event.call, "CtxRecordEvent"))
        return NULL;
    return inputs_first(&failure->inputs, HANDLE_GREEN) ? context_by_green_handle(model, target)
                                                        : context_by_handle(model, target);
}

static unsigned list_parties(struct model *model, struct thread *thread,
                             const struct failure *failure, struct party parties[MAX_INPUTS + 1]) {
    const struct inputs *inputs = &failure->inputs;
    unsigned count = 0;
    for (unsigned i = 0; i < inputs->count; i++) {
        const struct resource *resource =
            resource_of_input(model, thread_top(thread), &inputs->items[i]);
        struct context *context = resource ? context_by_id(model, resource->context) : NULL;
        /* Memory may be used from any context. */
        if (context && resource->kind != HANDLE_MEMORY)
            parties[count++] = (struct party){resource, context, false};
    }
    struct context *named = named_context(model, failure);
    struct context *current = context_of_slot(model, thread_top(thread));
    if (named && count)
        parties[count++] = (struct party){NULL, named, true};
    else if (current && !inputs->target && (count == 1 || (count && inputs->streamed)))
        parties[count++] = (struct party){NULL, current, false};
    return count;
}

/* Blames the call that took this thread away from the context that the handle needs. */
static void add_switch(struct finding *finding, struct thread *thread, const struct event *use,
                       const struct party *one, const struct party *other) {
    struct model *model = finding->model;
    struct stack_slot *top = thread_top(thread);
    struct context *current = context_of_slot(model, top);
    if (current != one->context && current != other->context)
        return;
    struct context *needed = current == one->context ? other->context : one->context;
    const struct stack_slot *popped = switch_by_pop(model, thread, use);
    stack_entry restored = switch_restored(model, thread, use);
    /* Something may have pushed and popped that context too, before the set or since. */
    bool replaced = !restored && entry_context(top->replaced[0]) == needed->id;
    if (popped && !replaced && context_of_slot(model, popped) == needed) {
        finding_add_popped(finding, thread, popped);
        finding_add_bound(finding, thread, top);
    } else if (restored) {
        struct event event = thread_event(thread, restored);
        finding_add_event(finding, "made current", &event, current);
        finding_blame(finding);
        event = thread_event(thread, RELAXED_LOAD(top->bound));
        finding_add_event(finding, "put back", &event, current);
    } else {
        finding_add_bound(finding, thread, top);
        finding_blame(finding);
    }
}

static void report_mismatch(struct model *model, struct thread *thread,
                            const struct failure *failure, const struct party *one,
                            const struct party *other) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_WRONG_CONTEXT, SEVERITY_ERROR,
                      (uint64_t)one->context->created.stack << 32 |
                          entry_stack(RELAXED_LOAD(thread_top(thread)->bound))))
        return;
    finding_cite(&finding, one->context);
    finding_add_event(&finding, "used", &failure->event, NULL);
    if (!other->named)
        add_switch(&finding, thread, &failure->event, one, other);
    finding_add_made(&finding, one->resource);
    if (other->named)
        finding_blame(&finding);
    const struct resource *module = resource_parent(model, one->resource);
    if (module && module->kind == HANDLE_MODULE && !one->resource->unseen)
        finding_add_made(&finding, module);
    if (other->resource)
        finding_add_made(&finding, other->resource);
    finding_add_created(&finding, one->context);
    finding_add_created(&finding, other->context);
    finding_close(&finding,
                  event_origin(model, &one->resource->made) == ORIGIN_NVIDIA
                      ? "use a library's handle or plan under the context that it was made in, or "
                        "make one for each context"
                      : "make and use handles that go together under the same context",
                  "%s failed with %s: its %s, made by %s, belongs to context #%u, but %s%s %s "
                  "context #%u",
                  failure->event.call, result_name(failure->result),
                  handle_kind_names[one->resource->kind],
                  library_name(model_library(model, &one->resource->made)), one->context->id,
                  other->resource ? "its "
                  : other->named  ? "the call"
                                  : "the thread",
                  other->resource ? handle_kind_names[other->resource->kind] : "",
                  other->resource ? "belongs to"
                  : other->named  ? "was given"
                                  : "was in",
                  other->context->id);
}

bool explain_wrong_context(struct model *model, struct thread *thread,
                           const struct failure *failure) {
    event_cache_flush_all(model);
    struct party parties[MAX_INPUTS + 1];
    unsigned count = list_parties(model, thread, failure, parties);
    for (unsigned i = 1; i < count; i++) {
        if (context_resource_owner(model, parties[0].context) !=
            context_resource_owner(model, parties[i].context)) {
            report_mismatch(model, thread, failure, &parties[0], &parties[i]);
            return true;
        }
    }
    return false;
}
