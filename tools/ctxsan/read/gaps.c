#include "tools/ctxsan/read/gaps.h"

#include "tools/ctxsan/report/describe.h"

#include <string.h>

enum {
    MAX_NAMED_RANGES = 8
};

/* The ranks of one job that have a log. */
struct world {
    int size;
    ARRAY(int) ranks;
};

static void add_to_summary(struct coverage *coverage, const char *text) {
    coverage->summary = coverage->summary ? pool_format("%s; %s", coverage->summary, text) : text;
}

/* `ranks` is ascending, as the report's processes are. Returns how many are missing. */
static size_t admit_missing(struct report *report, struct world *world) {
    const char *list = "";
    size_t missing = 0, ranges = 0;
    int next = 0;
    ARRAY_ADD(world->ranks, world->size);
    for (size_t i = 0; i < world->ranks.count; i++) {
        int rank = world->ranks.items[i];
        if (rank > next && ++ranges <= MAX_NAMED_RANGES)
            list = pool_format("%s%s%d%s", list, *list ? ", " : "", next,
                               rank > next + 1 ? pool_format("-%d", rank - 1) : "");
        missing += rank > next ? (size_t)(rank - next) : 0;
        next = rank < world->size ? rank + 1 : rank;
    }
    if (missing)
        report_caveat(report, NULL,
                      "no log from rank%s %s%s of %d: either CUDA was not called there, or "
                      "LD_PRELOAD and the folder of logs did not reach it",
                      missing > 1 ? "s" : "", list, ranges > MAX_NAMED_RANGES ? " and more" : "",
                      world->size);
    return missing;
}

static void count_missing_ranks(struct report *report) {
    ARRAY(struct world *) worlds = {0};
    struct map by_job = {0};
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        const struct setup *setup = &process->setup;
        if (process->rank == UNKNOWN || process->rank >= setup->world_size)
            continue;
        const uintptr_t key[] = {(uintptr_t)process->run, (uintptr_t)setup->job,
                                 (uintptr_t)setup->world_size};
        struct world **world = (struct world **)map_slot(&by_job, key, sizeof key);
        if (!*world) {
            *world = pool_alloc(sizeof **world);
            (*world)->size = setup->world_size;
            ARRAY_ADD(worlds, *world);
        }
        ARRAY_ADD((*world)->ranks, process->rank);
    }
    size_t total = 0, missing = 0;
    for (size_t i = 0; i < worlds.count; i++) {
        total += (size_t)worlds.items[i]->size;
        missing += admit_missing(report, worlds.items[i]);
    }
    report->coverage.missing_ranks = missing;
    if (missing)
        add_to_summary(&report->coverage, pool_format("%zu of %zu ranks %s no log", missing, total,
                                                      missing > 1 ? "have" : "has"));
}

void coverage_measure(struct report *report) {
    const struct request *request = report->request;
    struct coverage *coverage = &report->coverage;
    if (coverage->unlogged)
        add_to_summary(coverage,
                       pool_format("%s could not log (%s)",
                                   describe_count(coverage->unlogged, "process", "processes"),
                                   coverage->unlogged_reason));
    if (coverage->unread)
        add_to_summary(coverage, pool_format("%s could not be read",
                                             describe_count(coverage->unread, "log", "logs")));
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        coverage->lossy += process->lost_records;
        if (process->setup.local_rank_rule && process->local_rank == UNKNOWN)
            report_caveat(report, process,
                          "no launcher gave a local rank, so CTXSAN_DEVICES was not checked");
    }
    if (coverage->lossy)
        add_to_summary(coverage,
                       report->processes.count == 1
                           ? "the log is incomplete"
                           : pool_format("%s incomplete",
                                         describe_count(coverage->lossy, "log is", "logs are")));
    if (request->rank == UNKNOWN && request->pid == UNKNOWN && !request->task)
        count_missing_ranks(report);
}
