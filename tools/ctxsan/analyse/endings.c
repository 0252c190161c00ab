/* After a bad ending, the last failed call is the first thing to look at, whatever its severity. */
#include "tools/ctxsan/analyse/findings.h"
#include "tools/ctxsan/report/ending.h"

#include <string.h>

/* A note tells the story of its first occurrence, but here the last one matters. */
static void promote(const struct failure *failure) {
    struct finding *finding = failure->story ? failure->story->folded_into : NULL;
    if (!finding || finding->explains_ending)
        return;
    finding->explains_ending = true;
    finding->routine = false;
    if (finding->severity > SEVERITY_NOTE)
        return;
    finding_take_story(finding, failure->story);
    finding->process = failure->process;
    const struct process **processes = finding->processes.items;
    size_t at = 0;
    while (processes[at] != failure->process)
        at++;
    memmove(processes + 1, processes, at * sizeof *processes);
    processes[0] = failure->process;
}

static int64_t time_of(const struct failure *failure) {
    const struct process *process = failure->process;
    return process->start + (failure->event.time > 0 ? failure->event.time : process->last_time);
}

static int by_time(const void *left, const void *right) {
    const struct failure *a = *(const struct failure *const *)left;
    const struct failure *b = *(const struct failure *const *)right;
    return time_of(a) != time_of(b) ? COMPARE(time_of(a), time_of(b))
                                    : COMPARE(a->process->index, b->process->index);
}

void endings_explain(struct report *report) {
    ARRAY(const struct failure *) last = {0};
    const struct failure *latest = NULL;
    bool ended_well = report->request->wait_status && !*report->request->wait_status;
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        const struct failure *failure = process_last_failure(report, process);
        if (!failure)
            continue;
        /* One that left no word of its ending has most likely died. */
        if (process_ended_badly(process) || (process->ending == ENDING_UNKNOWN && !ended_well))
            ARRAY_ADD(last, failure);
        if (!latest || time_of(failure) > time_of(latest))
            latest = failure;
    }
    /* A worker may fail and end well, and leave the bad ending to the program that started it. */
    if (!last.count && latest && run_ended_badly(report))
        ARRAY_ADD(last, latest);

    /* The rank that failed first is likely to have brought the others down. */
    ARRAY_SORT(last, by_time);
    struct map sites = {0};
    for (size_t i = 0; i < last.count; i++) {
        const struct failure *failure = last.items[i];
        const uint64_t key[] = {event_stack(report, &failure->event)->place_hash,
                                (uintptr_t)failure->event.call, (uint64_t)failure->result};
        void **seen = map_slot(&sites, key, sizeof key);
        if (!*seen)
            ARRAY_ADD(report->last_failures, failure);
        *seen = report;
        promote(failure);
    }
}
