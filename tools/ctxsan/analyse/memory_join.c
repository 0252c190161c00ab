/* Brings in the status files, and tells the closing line of a run that ended in a wait. */
#include "tools/ctxsan/analyse/joins.h"
#include "tools/ctxsan/read/status_files.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/waits.h"

static const char *describe_last_wait(struct report *report, const struct process *process,
                                      const struct thread_state *state) {
    const struct stack *stack = event_stack(report, &state->wait);
    const char *who = report->processes.count == 1 ? "it"
                      : process->rank == UNKNOWN   ? pool_format("pid %d", process->pid)
                                                   : pool_format("rank %d", process->rank);
    return pool_format("%s was waiting in %s%s%s %s", who,
                       stack->api_call ? stack->api_call : state->wait.call,
                       stack->user_frame ? " at " : "",
                       stack->user_frame ? describe_place(report, stack->user_frame) : "",
                       describe_waited(process, state));
}

void memory_join(struct report *report) {
    status_files_read(report);
    for (size_t i = 0; i < report->processes.count; i++) {
        struct process *process = report->processes.items[i];
        if (!process->memory || !process_has_ended(process))
            continue;
        if (process->memory->why_unseen)
            report_caveat(report, process, "%s", process->memory->why_unseen);
        if (process->ending == ENDING_EXITED && !process_ended_badly(process))
            process->memory->threads.count = 0; /* it did not need what they waited for */
        const struct thread_state *state = longest_wait(process);
        if (state)
            process->waited = describe_last_wait(report, process, state);
    }
}
