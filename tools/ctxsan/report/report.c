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

void report_caveat(struct report *report, const struct process *process, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = pool_vformat(format, arguments);
    va_end(arguments);
    struct caveat **slot = (struct caveat **)map_slot(&report->caveats_by_text, text, strlen(text));
    if (!*slot) {
        *slot = pool_alloc(sizeof **slot);
        (*slot)->text = text;
        ARRAY_ADD(report->caveats, *slot);
    }
    if (process)
        process_list_add(&(*slot)->processes, process);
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

size_t finding_suspects(const struct finding *finding) {
    size_t count = 0;
    for (size_t i = 0; i < finding->events.count; i++)
        count += !strcmp(finding->events.items[i].role, "suspect");
    return count;
}

const struct stack *finding_cause(struct report *report, const struct finding *finding) {
    return stack_resolve(&report->stacks, finding->events.count
                                              ? finding->events.items[finding->cause].event.stack
                                              : NULL);
}

const char *finding_label(const struct finding *finding) {
    if (!finding->events.count)
        return NULL;
    const char *label = event_label(&finding->events.items[finding->cause].event);
    return label ? label : event_label(&finding->events.items[0].event);
}
