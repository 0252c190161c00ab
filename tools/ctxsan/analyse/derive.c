/* Leaks, strays and churn: the logs' side of lib/leaks/summary.h. */
#include "tools/ctxsan/analyse/findings.h"

#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"

struct derivation {
    struct report *report;
    const struct process *process;
};

static void cite(struct finding *finding, struct context *context, const char *role,
                 const struct event *event) {
    if (context && (!finding->contexts.count || finding->contexts.items[0] != context))
        finding->contexts.items[finding->contexts.count++] = context;
    finding->events.items[finding->events.count++] =
        (struct finding_event){.role = role, .event = *event, .context = context};
}

static void add_fault(void *user, const struct summary_fault *fault) {
    const struct derivation *derivation = user;
    struct context *contexts[3];
    struct finding_event events[3] = {0};
    struct finding finding = {.check = fault->check,
                              .severity = fault->severity,
                              .count = fault->count,
                              .message = fault->message,
                              .help = fault->help,
                              .process = derivation->process,
                              .contexts.items = contexts,
                              .events.items = events};
    struct context *context = fault->context ? (struct context *)fault->context->source : NULL;
    const struct reference *reference = fault->reference ? fault->reference->source : NULL;
    if (context)
        cite(&finding, context, describe_beginning(context), &context->began);
    if (reference)
        cite(&finding, reference->context, "retained", &reference->event);
    struct context *working = fault->working ? (struct context *)fault->working->source : NULL;
    if (working) {
        cite(&finding, working, "opened for the work", &working->began);
    } else if (context && context->end && fault->check == CHECK_CONTEXT_CHURN) {
        cite(&finding, context, describe_step(context, context->end), &context->end->event);
    }
    finding.time = events[0].event.time;
    const struct finding *added = findings_add(derivation->report, &finding);
    if (context && fault->check == CHECK_STRAY_CONTEXT && added && !added->suppressed_by) {
        context->stray = true;
        if (context_memory(context) != UNKNOWN)
            context->device->wasted += context_memory(context);
    }
}

/* Events without a stack must not pass for one call site. */
static uint64_t or_unique(uint64_t hash, const void *record) {
    return hash ? hash : (uintptr_t)record;
}

/* The site includes the user's line, as findings do, so that the counts in messages fit them. */
static struct summary_context count_context(struct report *report, const struct context *context) {
    const struct stack *stack = event_stack(report, &context->began);
    return (struct summary_context){.source = context,
                                    .id = (uint32_t)context->id,
                                    .kind = context->kind,
                                    .device = context->device->ordinal,
                                    .adopted = context->adopted,
                                    .ended = context->end,
                                    .worked = context->worked,
                                    .site = or_unique(stack->place_hash, context),
                                    .stack = or_unique(stack->hash, context),
                                    .ended_at = context->end ? context->end->event.time : 0,
                                    .worked_at = context->worked_at,
                                    .cost = context_cost(context) > 0 ? context_cost(context) : 0};
}

static int by_time(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/* The summary goes by the hashes of call sites, an order that means nothing to a reader. */
static void order_by_time(struct report *report, size_t first) {
    if (first < report->findings.count)
        array_sort(report->findings.items + first, report->findings.count - first,
                   sizeof *report->findings.items, by_time);
    for (size_t i = first; i < report->findings.count; i++)
        report->findings.items[i]->order = i;
}

void findings_derive(struct report *report, const struct process *process) {
    size_t first = report->findings.count;
    struct process_summary summary = {
        .contexts = pool_resize(NULL, process->contexts.count * sizeof *summary.contexts),
        .references = pool_resize(NULL, process->references.count * sizeof *summary.references),
        .ending = process->ending,
        .lost_records = process->lost_records,
        .report = add_fault,
        .user = &(struct derivation){report, process},
    };
    for (size_t i = 0; i < process->contexts.count; i++)
        summary.contexts[summary.context_count++] = count_context(report, context_at(process, i));
    for (size_t i = 0; i < process->references.count; i++) {
        const struct reference *reference = process->references.items[i].record;
        if (reference->count && reference->clearings == reference->device->clearings)
            summary.references[summary.reference_count++] = (struct summary_reference){
                .source = reference,
                .device = reference->device->ordinal,
                .thread = (int)reference->event.thread->tid,
                .site = or_unique(event_stack(report, &reference->event)->site_hash, reference),
                .holder = reference->holder,
                .count = reference->count};
    }
    process_summary_check(&summary);
    order_by_time(report, first);
    pool_free(summary.contexts);
    pool_free(summary.references);
}
