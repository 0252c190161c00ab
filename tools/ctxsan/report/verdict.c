/* The closing line. After a bad ending that comes first, so that the line cannot pass for clean. */
#include "tools/ctxsan/report/describe.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *join(const char *text, const char *more) {
    return !more ? text : !text ? more : pool_format("%s; %s", text, more);
}

static const char *describe_totals(const struct report *report) {
    const struct request *request = report->request;
    if (!report->processes.count)
        return coverage_lacks_logs(&report->coverage)
                   ? NULL
                   : "no process called CUDA, so nothing was checked";
    const char *text =
        pool_format("%s, %s", describe_count(report->totals[SEVERITY_ERROR], "error", "errors"),
                    describe_count(report->totals[SEVERITY_WARNING], "warning", "warnings"));
    size_t notes = 0;
    for (size_t i = 0; i < report->findings.count; i++)
        notes += report->findings.items[i]->severity == SEVERITY_NOTE &&
                 finding_is_shown(report, report->findings.items[i]);
    if (notes || report_wants_notes(report))
        text = pool_format("%s, %s", text, describe_count(notes, "note", "notes"));
    if (report->processes.count > 1)
        text = pool_format("%s in %zu processes", text, report->processes.count);
    if (request->label)
        text = pool_format("%s under the label \"%s\"", text, request->label);
    if (request->baseline)
        text = pool_format("%s; %zu more in the baseline, %zu fixed since", text, report->known,
                           report->fixed);
    if (report->suppressed.count)
        text = pool_format("%s; %zu suppressed", text, report->suppressed.count);
    return text;
}

static const char *tell_ending(const char *who, bool several, const struct process *process) {
    switch (process->ending) {
    case ENDING_EXITED:
        return pool_format("%s %s", who, describe_ending(process));
    case ENDING_KILLED:
        return pool_format("%s %s %s", who, several ? "were" : "was", describe_ending(process));
    case ENDING_RUNNING:
        if (process->setup.out_of_sight)
            return pool_format("%s %s", who, describe_ending(process));
        return pool_format("%s %s still running", who, several ? "are" : "is");
    default:
        return pool_format("how %s ended is not known", who);
    }
}

static bool end_alike(const struct process *a, const struct process *b) {
    return a->ending == b->ending && a->status == b->status && a->signal == b->signal &&
           (a->ending != ENDING_RUNNING || a->setup.out_of_sight == b->setup.out_of_sight);
}

enum gravity {
    GRAVITY_NONE,
    GRAVITY_UNKNOWN,
    GRAVITY_RUNNING,
    GRAVITY_FAILED,
    GRAVITY_KILLED
};

static enum gravity gravity(const struct process *process) {
    if (process_ended_badly(process))
        return process->ending == ENDING_KILLED ? GRAVITY_KILLED : GRAVITY_FAILED;
    if (process->ending == ENDING_RUNNING)
        return GRAVITY_RUNNING;
    /* Forked workers mostly end by _exit, which leaves no record. */
    bool matters = !process->forked || process->failures.count;
    return process->ending == ENDING_UNKNOWN && matters ? GRAVITY_UNKNOWN : GRAVITY_NONE;
}

static const struct process *gravest(const struct report *report) {
    const struct process *worst = NULL;
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        if (!worst || gravity(process) > gravity(worst) ||
            (!gravity(worst) && worst->ending == ENDING_UNKNOWN))
            worst = process;
    }
    return worst;
}

/* Of the processes that ended like `worst`, with a count of any that ended badly in other ways. */
static const char *tell_processes(const struct report *report, const struct process *worst) {
    struct process_list alike = {0};
    size_t others = 0;
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        if (end_alike(process, worst))
            process_list_add(&alike, process);
        else
            others += process_ended_badly(process);
    }
    bool whole = !gravity(worst) || (report->processes.count == 1 && !report->request->wait_status);
    const char *text = whole ? tell_ending("the program", false, worst)
                             : tell_ending(describe_processes(&alike), alike.count > 1, worst);
    return others ? pool_format("%s, and %zu more ended badly", text, others) : text;
}

static const char *describe_run_ending(const struct report *report) {
    const struct process *worst = gravest(report);
    const int *wait_status = report->request->wait_status;
    if (!wait_status)
        return worst ? tell_processes(report, worst) : NULL;
    bool killed = WIFSIGNALED(*wait_status);
    const struct process program = {.ending = killed ? ENDING_KILLED : ENDING_EXITED,
                                    .status = killed ? UNKNOWN : WEXITSTATUS(*wait_status),
                                    .signal = killed ? WTERMSIG(*wait_status) : UNKNOWN};
    const char *text = tell_ending("the program", false, &program);
    size_t others = 0;
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        bool is_program = end_alike(process, &program) &&
                          (report->processes.count == 1 || process->ppid == getpid());
        others += !is_program && gravity(process) >= GRAVITY_RUNNING;
    }
    if (worst && others)
        text = pool_format("%s (%s)", text, tell_processes(report, worst));
    return text;
}

static const char *tell_failure(const struct report *report, const struct failure *failure) {
    if (!failure->event.call)
        return "so many calls failed that the last is not on record";
    const char *own = failure->event.stack ? failure->event.stack->api_call : NULL;
    const char *text = pool_format("the last failed call was %s", own ? own : failure->event.call);
    if (report->processes.count > 1) {
        const struct process *process = failure->process;
        text =
            pool_format("%s in %s", text, describe_processes(&(struct process_list){&process, 1}));
    }
    return pool_format("%s, with %s", text, describe_error(failure->error, failure->result));
}

/* Only a log of version 2 or later lists failed calls. */
static bool saw_no_failure(const struct report *report) {
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        if (process->failures.count || process->lost_records || process->setup.log_version < 2)
            return false;
    }
    return report->processes.count && !coverage_lacks_logs(&report->coverage) &&
           !report->totals[SEVERITY_ERROR];
}

/* A program may ignore a failure and end well. */
static const char *describe_survived(const struct report *report) {
    if (report->totals[SEVERITY_ERROR] || report->totals[SEVERITY_WARNING])
        return NULL;
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        if (finding->result && !finding->routine && !finding->in_baseline)
            return pool_format("a call failed with %s",
                               describe_error(finding->error, finding->result));
    }
    return NULL;
}

const char *describe_verdict(const struct report *report) {
    const char *ending = describe_run_ending(report), *totals = describe_totals(report);
    const char *waited = NULL;
    for (size_t i = 0; i < report->processes.count && !waited; i++)
        waited = report->processes.items[i]->waited;
    ending = join(ending, waited);
    /* A process that left no word but a wait was killed in it, which only `run` can overrule. */
    if (!run_ended_badly(report) && !report->last_failures.count &&
        (!waited || report->request->wait_status))
        return join(join(join(totals, describe_survived(report)), ending),
                    report->coverage.summary);
    if (report->last_failures.count)
        ending = join(ending, tell_failure(report, report->last_failures.items[0]));
    else if (saw_no_failure(report))
        ending = join(ending, "no call to the driver failed, queries aside");
    return join(join(ending, totals), report->coverage.summary);
}
