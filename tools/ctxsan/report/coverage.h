/* How much of a run its logs show. A run that was not fully seen does not pass. */
#pragma once

#include "tools/ctxsan/report/request.h"

/* What a log's header says of the process's place in its job, and of how it was checked. */
struct setup {
    const char *launcher;   /* the one that gave the rank, or NULL */
    const char *job, *task; /* see lib/common/launchers.h; either may be NULL */
    const char *title;      /* the command that began the run, of which this may be a worker */
    const char *boot;       /* the kernel's boot ID, or NULL */
    uint64_t inode;         /* of the log as it was written */
    bool out_of_sight; /* with ENDING_RUNNING: it is on another machine, and may have been killed */
    int world_size;
    bool local_rank_rule; /* CTXSAN_DEVICES was local-rank */
    int log_version;
    enum faults faults; /* FAULTS_OFF in a log of version 1 */
};

struct coverage {
    size_t unlogged;             /* processes that called CUDA and left no log */
    const char *unlogged_reason; /* the first one's */
    size_t unread;               /* logs that are compressed, or cut short in their header */
    size_t lossy;                /* processes whose logs lack records or findings */
    size_t missing_ranks;        /* of the launcher's world size; they may never have called CUDA */
    /* For the closing line, as "1 process could not log; 2 of 8 ranks have no log". NULL if all
     * the counts are 0. */
    const char *summary;
};

/* Whether some process called CUDA of which the report has nothing. */
static inline bool coverage_lacks_logs(const struct coverage *coverage) {
    return coverage->unlogged || coverage->unread;
}

/* Whether the status is 3, if nothing else fails the run. */
static inline bool coverage_fails(const struct coverage *coverage, const struct request *request) {
    return ((coverage_lacks_logs(coverage) || coverage->lossy) && !request->allow_incomplete) ||
           (coverage->missing_ranks && request->require_all_ranks);
}
