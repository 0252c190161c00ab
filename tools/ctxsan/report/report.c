#include "tools/ctxsan/report/report.h"

#include "tools/ctxsan/util/status.h"

#include <string.h>
#include <unistd.h>

void process_list_add(struct process_list *list, const struct process *process) {
    if (!list->count || list->items[list->count - 1] != process)
        ARRAY_ADD(*list, process);
}

bool process_is_complete(const struct process *process) {
    return !process->lost_records &&
           (process->ending == ENDING_EXITED || process->ending == ENDING_KILLED);
}

static void add_caveat(struct report *report, enum caveat_kind kind, const struct process *process,
                       const char *text) {
    struct caveat **slot = (struct caveat **)map_slot(&report->caveats_by_text, text, strlen(text));
    if (!*slot) {
        *slot = pool_alloc(sizeof **slot);
        **slot = (struct caveat){.text = text, .kind = kind};
        ARRAY_ADD(report->caveats, *slot);
    }
    if (process)
        process_list_add(&(*slot)->processes, process);
}

void report_caveat(struct report *report, const struct process *process, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_caveat(report, CAVEAT_ALWAYS, process, pool_vformat(format, arguments));
    va_end(arguments);
}

void report_aside(struct report *report, enum caveat_kind kind, const struct process *process,
                  const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_caveat(report, kind, process, pool_vformat(format, arguments));
    va_end(arguments);
}

struct report *report_new(const struct request *request) {
    struct report *report = pool_alloc(sizeof *report);
    char cwd[PATH_MAX];
    report->request = request;
    report->cwd = intern(getcwd(cwd, sizeof cwd));
    report->stacks.debug_dir = request->debug_dir;
    return report;
}

int report_status(const struct report *report) {
    if (report->damaged)
        return STATUS_BAD_INPUT;
    if (!report->processes.count && !report->coverage.unlogged)
        return STATUS_SAW_NOTHING;
    for (enum severity level = report->request->fail_on; level < SEVERITY_COUNT; level++)
        if (report->totals[level])
            return STATUS_FINDINGS;
    return coverage_fails(&report->coverage, report->request) ? STATUS_SAW_NOTHING : STATUS_CLEAN;
}

bool is_suspect(const struct finding_event *event) {
    return !strcmp(event->role, "suspect");
}

size_t finding_suspects(const struct finding *finding) {
    size_t count = 0;
    for (size_t i = 0; i < finding->events.count; i++)
        count += is_suspect(&finding->events.items[i]);
    return count;
}

const struct stack *finding_cause(struct report *report, const struct finding *finding) {
    return stack_resolve(&report->stacks, finding->events.count
                                              ? finding->events.items[finding->cause].event.stack
                                              : NULL);
}

const struct labels *finding_labels(const struct finding *finding) {
    if (!finding->events.count)
        return NULL;
    const struct event *event = &finding->events.items[finding->cause].event;
    if (!event_label(event))
        event = &finding->events.items[0].event;
    return event_label(event) ? event->labels : NULL;
}

const char *finding_label(const struct finding *finding) {
    const struct labels *labels = finding_labels(finding);
    return labels ? labels->innermost : NULL;
}

const char *finding_check_name(const struct finding *finding) {
    return finding->newer_check ? finding->newer_check : checks[finding->check].name;
}

bool report_wants_notes(const struct report *report) {
    const struct request *request = report->request;
    return request->notes || request->fail_on == SEVERITY_NOTE;
}

bool finding_is_shown(const struct report *report, const struct finding *finding) {
    return !finding->in_baseline &&
           (!finding->routine || report_wants_notes(report) || report->request->context != UNKNOWN);
}
