/* What the command line asks of `run`, `report` and `status`. */
#pragma once

#include "lib/common/options.h"
#include "tools/ctxsan/util/printer.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HTML,
    FORMAT_TRACE,
    FORMAT_SARIF,
    FORMAT_SUPPRESSIONS
};

enum {
    MAX_SUPPRESSION_FILES = 32
};

struct request {
    char **operands;        /* logs and folders, or the program and its arguments; ends with NULL */
    char **program;         /* what `run` started, once operands no longer names it; else NULL */
    const int *wait_status; /* how that ended, or NULL */
    const char *run;
    int64_t since;      /* when `run` started its program, or 0 */
    bool run_is_unique; /* else processes from before `since` may share its name */
    const char *task;   /* when `run` is itself one rank of a job, that rank's task */
    const char *roll;   /* see lib/common/markers.h; NULL but under `run` */
    long rank, pid, context;
    const char *label; /* a glob that findings' labels must match, or NULL */
    bool all_runs, list_runs, follow, watch, help;

    const char *suppressions[MAX_SUPPRESSION_FILES];
    size_t suppression_count;
    const char *baseline, *debug_dir;
    enum severity fail_on; /* SEVERITY_COUNT: never */
    bool allow_incomplete, require_all_ranks;
    struct options options;

    enum format format;
    const char *output;
    enum colour colour;
    bool notes, full_stacks, by_label, findings_only;
};
