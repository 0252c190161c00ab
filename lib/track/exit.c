#include "lib/track/exit.h"

#include "lib/checks/stack_checks.h"
#include "lib/common/sizes.h"
#include "lib/findings/finding.h"
#include "lib/findings/findings.h"
#include "lib/findings/runtime_frames.h"
#include "lib/leaks/summary.h"
#include "lib/model/contexts.h"
#include "lib/model/failure_history.h"
#include "lib/model/holdings.h"
#include "lib/model/primary_refs.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/shares.h"
#include "lib/model/threads.h"
#include "lib/model/trace.h"
#include "lib/track/captures.h"
#include "lib/track/memory.h"

static bool has_stack(const struct finding *finding, uint32_t stack) {
    for (unsigned i = 0; i < finding->event_count; i++)
        if (finding->events[i].event.stack == stack)
            return true;
    return false;
}

static void add_retains(struct finding *finding, const struct summary_fault *fault) {
    struct context *primary = finding->model->devices[fault->reference->device].primary;
    for (size_t i = 0; i < fault->reference_count; i++) {
        const struct reference *reference = fault->reference[i].source;
        finding_add_event(finding, "retained", &reference->taken, primary);
    }
    for (size_t i = 0; fault->unsure && i < fault->reference_count; i++) {
        const struct reference *reference = fault->reference[i].source;
        const struct doubt *doubt = &reference->key.taker->doubt;
        for (unsigned j = 0; j < doubt->rival_count; j++)
            if (!has_stack(finding, doubt->rivals[j].taken.stack))
                finding_add_event(finding, "or retained", &doubt->rivals[j].taken, primary);
    }
}

static void add_holdings(struct finding *finding, const struct context *context) {
    int64_t bytes = holdings_of_context(finding->model, context->id);
    if (bytes > 0)
        finding_remark(finding, "context #%u still held %s of allocations", context->id,
                       size_text(bytes).text);
}

static void report_fault(void *user, const struct summary_fault *fault) {
    struct model *model = user;
    struct context *context = fault->context ? (struct context *)fault->context->source : NULL;
    struct finding finding;
    if (!finding_open(&finding, model, fault->check, fault->severity,
                      context ? fault->context->site : fault->reference->site))
        return;
    finding_add_created(&finding, context);
    if (fault->check == CHECK_CONTEXT_CHURN)
        finding_add_ended(&finding, context);
    if (fault->working)
        finding_add_created(&finding, (struct context *)fault->working->source);
    if (context && fault->check == CHECK_CONTEXT_LEAK)
        add_holdings(&finding, context);
    if (!context)
        add_retains(&finding, fault);
    if (fault->remark)
        finding_remark(&finding, "%s", fault->remark);
    finding_close(&finding, fault->help, "%s", fault->message);
}

/* The runtime opens every primary from one place, which is no call site of its user's. */
static uint64_t site_of(const struct model *model, const struct context *context) {
    const struct stack *stack = model_stack(model, &context->created);
    return !stack ? 0 : context->kind == CONTEXT_PRIMARY ? stack->id : stack->site;
}

static void count_contexts(struct model *model, struct process_summary *summary) {
    for (struct context *context = model->contexts.by_id; context; context = context->by_id.next) {
        if (context->adopted && !context->logged)
            continue;
        struct opener *opener = context_has_ended(context) ? context->opener : NULL;
        summary->contexts[summary->context_count++] =
            (struct summary_context){.source = context,
                                     .id = context->id,
                                     .kind = context->kind,
                                     .device = context->device,
                                     .adopted = context->adopted,
                                     .ended = context->state != CONTEXT_ALIVE,
                                     .worked = context->worked,
                                     .site = site_of(model, context),
                                     .stack = context->created.stack,
                                     .ended_at = context->ended.time,
                                     .worked_at = context->worked_at,
                                     .cost = context->create_cost + context->end_cost,
                                     .unlisted = opener ? opener->forgotten : 0,
                                     .unlisted_cost = opener ? opener->forgotten_cost : 0};
        if (opener) /* one of its contexts stands for them */
            opener->forgotten = opener->forgotten_cost = 0;
    }
}

/* Only a note says so, and finding out reads symbol tables. */
static bool is_by_nvidia(struct model *model, const struct event *event) {
    return model->options->verbosity == VERBOSITY_NOTES && made_by_nvidia(model, event);
}

static unsigned rivals_elsewhere(const struct model *model, const struct doubt *doubt,
                                 const struct stack *stack) {
    unsigned count = 0;
    for (unsigned i = 0; i < doubt->rival_count; i++) {
        const struct stack *other = model_stack(model, &doubt->rivals[i].taken);
        count += !stack || !other || other->site != stack->site;
    }
    return count;
}

static void count_references(struct model *model, struct process_summary *summary) {
    for (const struct reference *each = model->contexts.references; each; each = each->hh.next) {
        const struct taker *taker = each->key.taker;
        const struct stack *stack = model_stack(model, &each->taken);
        summary->references[summary->reference_count++] =
            (struct summary_reference){.source = each,
                                       .device = taker->device,
                                       .owner = each->key.owner,
                                       .one_each = reference_is_one_each(each),
                                       .by_nvidia = is_by_nvidia(model, &each->taken),
                                       .site = stack ? stack->site : 0,
                                       .holder = library_name(each->holder),
                                       .count = each->count,
                                       .doubtful = taker_doubtful(taker),
                                       .rivals = rivals_elsewhere(model, &taker->doubt, stack)};
    }
}

static void summarise(struct model *model) {
    struct process_summary summary = {.ending = ENDING_EXITED,
                                      .lost_records = !log_is_complete(&model->log),
                                      .report = report_fault,
                                      .user = model};
    size_t contexts_size = HASH_CNT(by_id, model->contexts.by_id) * sizeof *summary.contexts;
    size_t references_size = HASH_COUNT(model->contexts.references) * sizeof *summary.references;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        summary.worked_devices |= (uint64_t)model->devices[ordinal].worked << ordinal;
    summary.contexts = memory_get(contexts_size);
    summary.references = memory_get(references_size);
    if (summary.contexts && summary.references) {
        count_contexts(model, &summary);
        count_references(model, &summary);
        process_summary_check(&summary);
    } else if (log_is_complete(&model->log)) { /* else the user knows, and leaks are notes */
        model->log.sink.say("ctxsan: no memory to look for leaks; `ctxsan report` will\n");
    }
    memory_put(summary.contexts, contexts_size);
    memory_put(summary.references, references_size);
}

void track_catch_up(struct model *model) {
    contexts_catch_up(model);
    primary_refs_catch_up(model);
}

void track_exit(struct model *model, struct thread *thread, int status) {
    FOR_EACH_THREAD (model, other)
        if (thread_depth(other) && (other == thread || thread_is_live(model, other)))
            check_left_pushed(model, other,
                              other == thread ? LEFT_AT_EXIT : LEFT_ON_RUNNING_THREAD);
    track_catch_up(model);
    busy_finish(model);
    trace_flush_all(model);
    track_captures_exit(model, thread);
    shares_flush(model);
    findings_flush(model);
    failure_history_flush(model);
    track_memory_exit(model);
    log_write_losses(&model->log);
    log_begin(&model->log, LOG_LAST_WORD, "exit");
    log_number(&model->log, "time", model->host.now());
    log_number(&model->log, "status", status & 0xff);
    log_end(&model->log);
    summarise(model);
}
