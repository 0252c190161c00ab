/* Finding and reading logs; docs/log-format.md describes them. */
#pragma once

#include "lib/common/log_version.h"
#include "tools/ctxsan/report/report.h"
#include "tools/ctxsan/util/lines.h"

/* A log whose header has been read, or the marker of a process that has none. */
struct log {
    struct process *process;
    struct lines lines; /* fd is -1 between log_read_header and log_read_records, unless it cannot
                           be reopened */
    uint64_t size;
    bool named;           /* on the command line, and not found in a folder */
    const char *unlogged; /* a marker's reason; NULL for a log */
    bool in_roll;
    uint64_t run_hash; /* of the name that the process itself had for its run */
};

struct log_list {
    struct log *items;
    size_t count;
    size_t unread; /* logs in a folder that were passed over, of whatever run */
};

enum log_opening {
    LOG_OPENED,
    LOG_EMPTY,
    LOG_FOREIGN,
    LOG_REFUSED
};

/* Reads the header. Unless the log is opened, `*problem` is a line that names the file. */
enum log_opening log_read_header(struct log *log, const char *path, const char **problem);

/* Reads the records. Returns false after a complaint. */
bool log_read_records(struct log *log, struct report *report);

/* Every log and marker in the folders and files that `request` name, the oldest first. */
bool logs_find(const struct request *request, struct log_list *logs);

/* Where logs_find looks, for a message. */
const char *logs_place(const struct request *request);

/* Keeps those of the run, rank and process asked for, in the order of their ranks. Markers go
 * into the report's coverage, so that only logs are left. */
bool logs_choose(struct report *report, struct log_list *logs);

void logs_print_runs(const struct printer *out, const struct log_list *logs);
