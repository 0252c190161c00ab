#include "lib/track/exit.h"

#include "lib/checks/stack_checks.h"
#include "lib/findings/finding.h"
#include "lib/findings/findings.h"
#include "lib/leaks/summary.h"
#include "lib/model/failure_history.h"
#include "lib/model/primary_refs.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/threads.h"
#include "lib/model/trace.h"
#include "lib/track/memory.h"

static void report_fault(void *user, const struct summary_fault *fault) {
    struct model *model = user;
    struct context *context = fault->context ? (struct context *)fault->context->source : NULL;
    const struct reference *reference = context ? NULL : fault->reference->source;
    struct finding finding;
    if (!finding_open(&finding, model, fault->check, fault->severity,
                      context ? fault->context->site : fault->reference->site))
        return;
    finding_add_created(&finding, context);
    if (fault->check == CHECK_CONTEXT_CHURN)
        finding_add_ended(&finding, context);
    if (fault->working)
        finding_add_created(&finding, (struct context *)fault->working->source);
    if (reference)
        finding_add_event(&finding, "retained", &reference->taken,
                          model->devices[fault->reference->device].primary);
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
                                     .cost = context->create_cost + context->end_cost};
    }
}

static void count_references(struct model *model, struct process_summary *summary) {
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++) {
        const struct reference *reference;
        DL_FOREACH (model->devices[ordinal].references, reference) {
            const struct stack *stack = model_stack(model, &reference->taken);
            if (reference->before_reset)
                continue;
            summary->references[summary->reference_count++] =
                (struct summary_reference){.source = reference,
                                           .device = ordinal,
                                           .thread = reference->taken.who.tid,
                                           .site = stack ? stack->site : 0,
                                           .holder = library_name(reference->holder),
                                           .count = reference->count};
        }
    }
}

static void summarise(struct model *model) {
    struct process_summary summary = {.ending = ENDING_EXITED,
                                      .lost_records = !log_is_complete(&model->log),
                                      .report = report_fault,
                                      .user = model};
    size_t contexts_size = HASH_CNT(by_id, model->contexts.by_id) * sizeof *summary.contexts;
    size_t references_size = 0;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        references_size += model->devices[ordinal].reference_records * sizeof *summary.references;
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
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        primary_refs_flush(model, ordinal);
}

void track_exit(struct model *model, struct thread *thread, int status) {
    FOR_EACH_THREAD (model, other)
        if (thread_depth(other) && (other == thread || thread_is_live(model, other)))
            check_left_pushed(model, other,
                              other == thread ? LEFT_AT_EXIT : LEFT_ON_RUNNING_THREAD);
    track_catch_up(model);
    trace_flush_all(model);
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
