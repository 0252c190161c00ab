/* How much of a run its logs show. A run that was not fully seen does not pass. */
#pragma once

#include "tools/ctxsan/report/request.h"

/* What a log's header says of the process's place in its job, and of how it was checked. */
struct setup {
    const char *launcher; /* the one that gave the rank, or NULL */
    const char *job;      /* tells apart the launches within one run; may be NULL */
    int world_size;
    int log_version;
    enum faults faults; /* FAULTS_OFF in a log of version 1 */
};

struct coverage {
    size_t unlogged;      /* processes that called CUDA and left no log */
    size_t lossy;         /* processes whose logs lack records or findings */
    size_t missing_ranks; /* of the launcher's world size; they may never have called CUDA */
    /* For the closing line, as "1 process could not log; 2 of 8 ranks have no log". NULL if all
     * three counts are 0. */
    const char *summary;
};

/* Whether the status is 3, if nothing else fails the run. */
static inline bool coverage_fails(const struct coverage *coverage, const struct request *request) {
    return ((coverage->unlogged || coverage->lossy) && !request->allow_incomplete) ||
           (coverage->missing_ranks && request->require_all_ranks);
}
