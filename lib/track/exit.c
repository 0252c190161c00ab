#include "lib/ending.h"

#include "lib/binds.h"
#include "lib/census.h"
#include "lib/contexts.h"
#include "lib/findings.h"
#include "lib/ledger.h"
#include "lib/threads.h"
#include "lib/trace.h"

static void report_fault(void *user, const struct census_fault *fault) {
    struct model *model = user;
    struct context *context = fault->context ? (struct context *)fault->context->source : NULL;
    const struct reference *reference = context ? NULL : fault->reference->source;
    struct finding finding;
    if (!finding_open(&finding, model, fault->check, fault->severity,
                      context ? fault->context->site : fault->reference->site))
        return;
    finding_tell_created(&finding, context);
    if (fault->check == CHECK_CONTEXT_CHURN)
        finding_tell_ended(&finding, context);
    if (fault->working)
        finding_tell_created(&finding, (struct context *)fault->working->source);
    if (reference)
        finding_tell(&finding, "retained", &reference->taken,
                     model->devices[fault->reference->device].primary);
    finding_close(&finding, fault->help, "%s", fault->message);
}

/* The runtime opens every primary from one place, which is no call site of its user's. */
static uint64_t site_of(const struct model *model, const struct context *context) {
    const struct stack *stack = model_stack(model, &context->created);
    return !stack ? 0 : context->kind == CONTEXT_PRIMARY ? stack->id : stack->site;
}

static void count_contexts(struct model *model, struct census *census) {
    for (struct context *context = model->by_id; context; context = context->by_id.next) {
        if (context->adopted && !context->logged)
            continue;
        census->contexts[census->context_count++] =
            (struct census_context){.source = context,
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

static void count_references(struct model *model, struct census *census) {
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++) {
        const struct reference *reference;
        DL_FOREACH (model->devices[ordinal].references, reference) {
            const struct stack *stack = model_stack(model, &reference->taken);
            if (reference->settled)
                continue;
            census->references[census->reference_count++] =
                (struct census_reference){.source = reference,
                                          .device = ordinal,
                                          .thread = reference->taken.actor.tid,
                                          .site = stack ? stack->site : 0,
                                          .holder = library_name(reference->holder),
                                          .count = reference->count};
        }
    }
}

static void take_census(struct model *model) {
    struct census census = {.ending = ENDING_EXITED,
                            .lost_records = !log_is_complete(&model->log),
                            .report = report_fault,
                            .user = model};
    size_t contexts_size = HASH_CNT(by_id, model->by_id) * sizeof *census.contexts;
    size_t references_size = 0;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        references_size += model->devices[ordinal].reference_records * sizeof *census.references;
    census.contexts = memory_get(contexts_size);
    census.references = memory_get(references_size);
    if (census.contexts && census.references) {
        count_contexts(model, &census);
        count_references(model, &census);
        census_check(&census);
    } else if (log_is_complete(&model->log)) { /* else the user knows, and leaks are notes */
        model->log.sink.say("ctxsan: no memory to look for leaks; `ctxsan report` will\n");
    }
    memory_put(census.contexts, contexts_size);
    memory_put(census.references, references_size);
}

void model_exit(struct model *model, struct thread *thread, int status) {
    FOR_EACH_THREAD (model, other)
        if (thread_depth(other) && (other == thread || thread_is_live(model, other)))
            binds_check_left_pushed(model, other,
                                    other == thread ? LEFT_AT_EXIT : LEFT_ON_RUNNING_THREAD);
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        ledger_flush(model, ordinal);
    trace_flush_all(model);
    findings_flush(model);
    log_write_losses(&model->log);
    log_begin(&model->log, LOG_LAST_WORD, "exit");
    log_number(&model->log, "time", model->host.now());
    log_number(&model->log, "status", status & 0xff);
    log_end(&model->log);
    take_census(model);
}
