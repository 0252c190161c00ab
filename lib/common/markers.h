/* How a process that cannot log still says so. A marker is an empty file whose name tells all, so
 * making one takes no descriptor, no disk block, and nothing of a limit on file size:
 *
 *   ctxsan-HOST-PID@START@RUN@REASON.unlogged
 *
 * It goes in the folder of logs, and in the roll: a temporary folder of `ctxsan run`, which is
 * there even when the other is read-only or gone. A process that does get a log puts a link to it
 * in the roll, under the same name, so that `run` notices if the log is deleted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LOG_SUFFIX ".jsonl"
#define UNLOGGED_SUFFIX ".unlogged"
#define LOGGED_SUFFIX ".logged"
/* In place of a log's suffix: that log lost records, and had no room to say so itself. */
#define INCOMPLETE_SUFFIX ".incomplete"

struct marker {
    char host[65];
    int pid;
    int64_t start; /* nanoseconds since 1970 */
    uint64_t run;  /* its run_hash, as a run's name may be too long for a file's */
    char reason[64];
};

uint64_t run_hash(const char *run);

/* False if it does not fit. */
bool marker_path(const struct marker *marker, const char *folder, const char *suffix, char *path,
                 size_t size);
bool marker_parse(struct marker *marker, const char *name, const char *suffix);

/* Makes an empty file without opening it. True if it is there afterwards. */
bool marker_make(const char *path);
