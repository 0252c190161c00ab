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

/* Once a context is dead, every call of a framework's tear-down fails in the same way. */
static bool is_echo(struct report *report, const struct failure *failure) {
    return failure->event.call && failure->result == failure[-1].result &&
           !event_stack(report, &failure->event)->has_user_frame;
}

const struct failure *process_last_failure(struct report *report, const struct process *process) {
    const struct failure *failures = process->failures.items;
    for (size_t i = process->failures.count; i--;)
        if (!event_stack(report, &failures[i].event)->foreign_clean_up &&
            !(i && is_echo(report, &failures[i])))
            return &failures[i];
    return failures ? &failures[process->failures.count - 1] : NULL;
}
