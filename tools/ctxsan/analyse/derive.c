/* Leaks, strays and churn: the logs' side of lib/leaks/summary.h. */
#include "tools/ctxsan/analyse/findings.h"

#include "tools/ctxsan/analyse/context_costs.h"
#include "tools/ctxsan/analyse/story.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/json_tree.h"

struct derivation {
    struct report *report;
    const struct process *process;
};

static struct finding_event *cite(struct finding *finding, struct context *context,
                                  const char *role, const struct event *event) {
    return story_add_event(finding, role, finding->process, event, context);
}

static const struct doubt *doubt_of(const struct reference *reference) {
    static const struct doubt none;
    const struct doubt *doubt = id_table_find(&reference->device->doubts, reference->stack_id);
    return doubt ? doubt : &none;
}

static bool has_stack(const struct finding *finding, const struct event *event) {
    for (size_t i = 0; i < finding->events.count; i++)
        if (finding->events.items[i].event.stack == event->stack)
            return true;
    return false;
}

static void cite_retains(struct finding *finding, const struct summary_fault *fault) {
    for (size_t i = 0; i < fault->reference_count; i++) {
        const struct reference *reference = fault->reference[i].source;
        struct finding_event *added =
            cite(finding, reference->context, "retained", &reference->event);
        if (fault->reference_count > 1 && !fault->unsure)
            story_detail(added, "%" PRIu64 " of them", reference->count);
    }
    bool more = false;
    for (size_t i = 0; fault->unsure && i < fault->reference_count; i++) {
        const struct reference *reference = fault->reference[i].source;
        const struct doubt *doubt = doubt_of(reference);
        for (size_t j = 0; j < doubt->rivals.count; j++)
            if (!has_stack(finding, &doubt->rivals.items[j]))
                cite(finding, reference->context, "or retained", &doubt->rivals.items[j]);
        more |= doubt->more;
    }
    if (fault->unsure)
        tree_flag(&finding->extra, "unsure", true);
    if (more)
        story_remark(finding, "there are more candidates than these");
}

static void add_fault(void *user, const struct summary_fault *fault) {
    const struct derivation *derivation = user;
    struct finding finding = {.check = fault->check,
                              .severity = fault->severity,
                              .count = fault->count,
                              .message = fault->message,
                              .help = fault->help,
                              .routine = fault->routine,
                              .time = UNKNOWN,
                              .process = derivation->process};
    if (fault->remark)
        story_remark(&finding, "%s", fault->remark);
    struct context *context = fault->context ? (struct context *)fault->context->source : NULL;
    if (context)
        cite(&finding, context, describe_beginning(context), &context->began);
    else
        cite_retains(&finding, fault);
    if (context && fault->check == CHECK_CONTEXT_LEAK)
        context_leak_add_cost(&finding, context);
    struct context *working = fault->working ? (struct context *)fault->working->source : NULL;
    if (working) {
        cite(&finding, working, "opened for the work", &working->began);
    } else if (context && context->end && fault->check == CHECK_CONTEXT_CHURN) {
        cite(&finding, context, describe_step(context, context->end), &context->end->event);
    }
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
static struct summary_context count_context(struct report *report, const struct context *context,
                                            bool needs_site) {
    const struct stack *stack =
        event_stack(report, needs_site ? &context->began : &(struct event){0});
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
                                    .cost = context_cost(context) > 0 ? context_cost(context) : 0,
                                    .unlisted = context->unlisted,
                                    .unlisted_cost = context->unlisted_cost};
}

static struct summary_reference count_reference(struct report *report,
                                                const struct reference *reference) {
    const struct stack *stack = event_stack(report, &reference->event);
    enum origin caller = stack->entries.count ? stack->entries.items[0].origin : ORIGIN_USER;
    const struct doubt *doubt = doubt_of(reference);
    unsigned rivals = 0;
    for (size_t i = 0; i < doubt->rivals.count; i++)
        rivals += event_stack(report, &doubt->rivals.items[i])->site_hash != stack->site_hash;
    return (struct summary_reference){.source = reference,
                                      .device = reference->device->ordinal,
                                      .owner = reference->owner,
                                      .one_each = reference->one_each,
                                      .by_nvidia =
                                          caller == ORIGIN_RUNTIME || caller == ORIGIN_NVIDIA,
                                      .site = or_unique(stack->site_hash, reference),
                                      .holder = reference->holder,
                                      .count = reference->count,
                                      .doubtful = doubt->count,
                                      .rivals = rivals};
}

static void warn_if_behind(struct report *report, const struct process *process) {
    bool behind = false;
    for (size_t i = 0; i < process->devices.count; i++)
        behind |= ((const struct device *)process->devices.items[i].record)->summarising;
    if (behind)
        report_caveat(
            report, process,
            "some lines opened or retained contexts too often for each call to be logged, and the "
            "process %s: their counts are lower bounds, and their last leak may be missing",
            process->ending == ENDING_RUNNING ? "is still running" : "ran no exit handler");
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
    /* Sites cost symbols. A sole context has no other to share one, and a live process no leak. */
    bool sparing = report->request->findings_only;
    bool needs_sites = !sparing || process->contexts.count > 1;
    bool needs_references = !sparing || process->ending != ENDING_RUNNING;
    for (size_t i = 0; i < process->contexts.count; i++)
        summary.contexts[summary.context_count++] =
            count_context(report, context_at(process, i), needs_sites);
    for (size_t i = 0; needs_references && i < process->references.count; i++) {
        const struct reference *reference = process->references.items[i].record;
        if (reference->count && reference->clearings == reference->device->clearings)
            summary.references[summary.reference_count++] = count_reference(report, reference);
    }
    process_summary_check(&summary);
    order_by_time(report, first);
    warn_if_behind(report, process);
    pool_free(summary.contexts);
    pool_free(summary.references);
}
