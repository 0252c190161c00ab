#include "tools/ctxsan/report/ending.h"

bool process_ended_badly(const struct process *process) {
    return process->ending == ENDING_KILLED ||
           (process->ending == ENDING_EXITED && process->status > 0);
}

bool run_ended_badly(const struct report *report) {
    for (size_t i = 0; i < report->processes.count; i++)
        if (process_ended_badly(report->processes.items[i]))
            return true;
    return report->request->wait_status && *report->request->wait_status;
}

const struct failure *process_last_failure(struct report *report, const struct process *process) {
    const struct failure *failures = process->failures.items;
    for (size_t i = process->failures.count; i--;)
        if (!event_stack(report, &failures[i].event)->foreign_clean_up)
            return &failures[i];
    return failures ? &failures[process->failures.count - 1] : NULL;
}
