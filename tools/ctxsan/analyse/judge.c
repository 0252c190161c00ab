/* From the processes that were read to the findings, and to what the report must admit. */
#include "tools/ctxsan/analyse/context_costs.h"
#include "tools/ctxsan/analyse/findings.h"
#include "tools/ctxsan/analyse/joins.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/unicode.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_MISSING_NAMED = 2
};

static void admit_losses(struct report *report, const struct process *process) {
    static const char *const names[LOSS_COUNT] = {"trace records", "records", "findings"};
    for (int i = 0; i < LOSS_COUNT; i++) {
        const struct loss *loss = &process->losses[i];
        if (loss->reason)
            report_caveat(report, process, "%s %s were dropped (%s), so the %s is incomplete",
                          loss->count == UNKNOWN ? "some" : pool_format("%" PRId64, loss->count),
                          names[i], loss->reason, i == LOSS_TRACE ? "timeline" : "log");
    }
    /* Forked workers mostly end by _exit, which matters only if they could have leaked. */
    if (process->ending == ENDING_UNKNOWN && (!process->forked || process->contexts.count))
        report_aside(report, CAVEAT_WITH_FINDINGS, process,
                     "the log does not say how its process ended: it ran no exit handler and was "
                     "not started by `ctxsan run`, or the log is cut short");
    if (process->ending == ENDING_RUNNING && process->setup.out_of_sight)
        report_caveat(report, process,
                      "it is on another machine and its log has no end, so it may still be "
                      "running; what is alive is not counted as a leak");
    else if (process->ending == ENDING_RUNNING)
        report_aside(report, CAVEAT_WITH_FINDINGS, process,
                     "still running, so what is alive is not counted as a leak");
}

static void admit_missing_ids(struct report *report, const struct process *process) {
    const char *said = NULL;
    for (size_t i = 0; i < process->contexts.count; i++) {
        const struct context *context = context_at(process, i);
        const char *why = context_cupti_missing(process, context);
        if (why && why != said && context->handle && !context_has_drivers_ids(context))
            report_aside(report, CAVEAT_WITH_NOTES, process,
                         "no CUPTI IDs, so the driver's are shown: %s", said = why);
    }
}

/* On another machine, none of a framework's libraries can be read. One line says so. */
static void admit_missing_binaries(struct report *report, struct binary *const *missing,
                                   size_t count) {
    static const char advice[] = "frames have no names or lines; --debug-dir takes";
    if (count > MAX_MISSING_NAMED)
        report_aside(report, CAVEAT_WITH_FINDINGS, NULL,
                     "%s and %zu other binaries cannot be read, so their %s copies",
                     missing[0]->path, count - 1, advice);
    for (size_t i = 0; i < count; i++)
        report_aside(report, count > MAX_MISSING_NAMED ? CAVEAT_WITH_NOTES : CAVEAT_WITH_FINDINGS,
                     NULL, "%s cannot be read, so its %s a copy", missing[i]->path, advice);
}

static void admit_changed_binaries(struct report *report) {
    ARRAY(struct binary *) missing = {0};
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct id_table *modules = &report->processes.items[i]->modules;
        for (size_t j = 0; j < modules->count; j++) {
            struct binary *binary = modules->items[j].record;
            if (binary->reported || !origin_is_caller(binary->origin))
                continue;
            binary->reported = true;
            if (binary->state == BINARY_MISSING)
                ARRAY_ADD(missing, binary);
            else if (binary->state == BINARY_REBUILT)
                report_aside(report, CAVEAT_WITH_FINDINGS, NULL,
                             "%s was rebuilt since the run, so its frames have no names or lines; "
                             "--debug-dir takes a copy",
                             binary->path);
        }
    }
    admit_missing_binaries(report, missing.items, missing.count);
}

static bool load_suppressions(struct report *report) {
    const struct request *request = report->request;
    bool fine =
        !*request->options.suppressions || suppressions_load(report, request->options.suppressions);
    for (size_t i = 0; i < request->suppression_count; i++)
        fine &= suppressions_load(report, request->suppressions[i]);
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        if (!process->suppressions || !*process->suppressions)
            continue;
        const char *path = unicode_to_path(process->suppressions);
        struct stat status;
        if (!stat(path, &status) && S_ISREG(status.st_mode) && !access(path, R_OK))
            fine &= suppressions_load(report, path);
        else
            report_caveat(
                report, NULL,
                "the run's suppression file %s cannot be read; --suppressions takes a copy", path);
    }
    return fine;
}

/* Symbolises all that a format may show, so that a changed binary is known before it starts. */
static void resolve_stacks(struct report *report) {
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        for (size_t j = 0; j < finding->events.count; j++)
            event_stack(report, &finding->events.items[j].event);
        const struct stack *cause = finding_cause(report, finding);
        const struct binary *binary = cause->has_user_frame ? cause->user_frame->binary : NULL;
        if (finding->severity > SEVERITY_NOTE && binary && binary->state == BINARY_OPEN &&
            !cause->user_frame->line)
            report_caveat(report, NULL, "%s has no debug info; build it with -g to get lines",
                          binary->path);
    }
}

bool report_judge(struct report *report) {
    if (!load_suppressions(report))
        return false;
    ipc_join(report);
    gpu_fault_join(report);
    memory_join(report);
    unmapped_join(report);
    second_context_join(report);
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        for (size_t j = 0; j < process->findings.count; j++) {
            struct finding *story = process->findings.items[j].record;
            story->folded_into = findings_add(report, story);
        }
        findings_derive(report, process);
        admit_losses(report, process);
        admit_missing_ids(report, process);
    }
    endings_explain(report);
    findings_finish(report);
    resolve_stacks(report);
    admit_changed_binaries(report);
    if (report->request->baseline && !baseline_apply(report, report->request->baseline))
        return false;
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        report->totals[finding->severity] += !finding->in_baseline;
        report->routine_notes += !finding->in_baseline && finding->routine;
    }
    return true;
}
