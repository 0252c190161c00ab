/* Which logs make up the report. */
#include "tools/ctxsan/read/log.h"

#include "lib/common/markers.h"
#include "tools/ctxsan/read/runs.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/table.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct search {
    const struct request *request;
    struct log_list *logs;
    struct map seen, markers;
};

/* False if `path` is no marker. */
static bool add_marker(struct search *search, const char *path, bool in_roll) {
    struct marker marker;
    if (!marker_parse(&marker, path_base(path), UNLOGGED_SUFFIX))
        return false;
    const int64_t identity[] = {marker.pid, marker.start};
    void **seen = map_slot(&search->markers, identity, sizeof identity);
    if (*seen)
        return true;
    struct process *process = *seen = pool_alloc(sizeof *process);
    *process = (struct process){.path = path,
                                .host = intern(marker.host),
                                .pid = marker.pid,
                                .rank = UNKNOWN,
                                .start = marker.start,
                                .setup.title = "(it could not log)"};
    ARRAY_ADD(*search->logs, (struct log){.process = process,
                                          .lines.fd = -1,
                                          .unlogged = intern(marker.reason),
                                          .in_roll = in_roll,
                                          .run_hash = marker.run});
    return true;
}

/* Whether it is one of the files that a process keeps beside its log, which a wildcard names too.
 */
static bool is_beside_a_log(const char *path) {
    const char *name = path_base(path);
    if (!starts_with(name, "ctxsan-") || strstr(name, LOG_SUFFIX))
        return false;
    for (const char *dot = name; (dot = strchr(dot + 1, '.'));)
        if (!access(pool_format("%.*s" LOG_SUFFIX, (int)(dot - path), path), F_OK))
            return true;
    return false;
}

/* A compressed log that has been unpacked beside itself hides nothing. */
static bool is_packed_log(const char *path) {
    return !ends_with(path, LOG_SUFFIX) && !ends_with(path, UNLOGGED_SUFFIX) &&
           access(pool_format("%.*s", (int)(strrchr(path, '.') - path), path), F_OK);
}

static bool add_log(struct search *search, const char *path, const struct stat *status,
                    bool named) {
    const uint64_t identity[] = {status->st_dev, status->st_ino};
    void **seen = map_slot(&search->seen, identity, sizeof identity);
    if (*seen)
        return true;
    *seen = search;

    struct log log;
    const char *problem;
    enum log_opening opening = log_read_header(&log, path, &problem);
    if (opening == LOG_OPENED) {
        if (is_same_file(path, search->request->output))
            return complain("%s: the report would overwrite this log", path);
        log.named = named;
        ARRAY_ADD(*search->logs, log);
        return true;
    }
    /* `ctxsan run` answers only for what its program wrote, whatever else the folder holds. */
    if (status->st_mtime + 1 < search->request->since / 1000000000 ||
        (search->request->since && opening != LOG_EMPTY))
        return true;
    bool ours = ends_with(path, LOG_SUFFIX) &&
                (opening == LOG_REFUSED || starts_with(path_base(path), "ctxsan-"));
    if (named || (ours && opening != LOG_EMPTY))
        return complain("%s", problem);
    /* One that is empty may be about to get its header, while a run is going on. */
    if (!search->request->since && (ours ? !search->request->follow : is_packed_log(path)))
        search->logs->unread++;
    if (!search->request->follow)
        complain("skipped %s", problem);
    return true;
}

/* Compressed logs are listed so that passing over them is not silent. */
static int is_log_name(const struct dirent *entry) {
    static const char *const endings[] = {LOG_SUFFIX,        UNLOGGED_SUFFIX,  LOG_SUFFIX ".gz",
                                          LOG_SUFFIX ".zst", LOG_SUFFIX ".xz", LOG_SUFFIX ".bz2",
                                          LOG_SUFFIX ".lz4"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(entry->d_name, endings[i]))
            return true;
    return false;
}

static bool add_folder(struct search *search, const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_log_name, alphasort);
    if (count < 0)
        return complain("%s: %s", folder, strerror(errno));
    bool fine = true;
    for (int i = 0; i < count; i++) {
        struct stat status;
        const char *path =
            pool_format("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        if (fine && !add_marker(search, path, folder == search->request->roll) &&
            !stat(path, &status) && S_ISREG(status.st_mode))
            fine = add_log(search, path, &status, false);
        free(entries[i]);
    }
    free(entries);
    return fine;
}

static bool add_path(struct search *search, const char *path) {
    struct stat status;
    if (add_marker(search, path, false) || is_beside_a_log(path))
        return true;
    if (!stat(path, &status))
        return S_ISDIR(status.st_mode) ? add_folder(search, path)
                                       : add_log(search, path, &status, true);
    /* The folder of logs is made only when a process calls CUDA. */
    bool not_yet = search->request->follow || !strcmp(path, search->request->options.dir);
    return (errno == ENOENT && not_yet) || complain("%s: %s", path, strerror(errno));
}

static int by_start(const void *left, const void *right) {
    const struct process *a = ((const struct log *)left)->process;
    const struct process *b = ((const struct log *)right)->process;
    return a->start != b->start ? COMPARE(a->start, b->start) : strverscmp(a->path, b->path);
}

static int by_rank(const void *left, const void *right) {
    unsigned a = (unsigned)((const struct log *)left)->process->rank; /* UNKNOWN goes last */
    unsigned b = (unsigned)((const struct log *)right)->process->rank;
    return a != b ? COMPARE(a, b) : by_start(left, right);
}

bool logs_find(const struct request *request, struct log_list *logs) {
    struct search search = {.request = request, .logs = logs};
    if (request->roll && !access(request->roll, F_OK) && !add_folder(&search, request->roll))
        return false;
    if (!*request->operands && !add_path(&search, request->options.dir))
        return false;
    for (char **path = request->operands; *path; path++)
        if (!add_path(&search, *path))
            return false;
    ARRAY_SORT(*logs, by_start);
    logs_settle_runs(request, logs);
    return true;
}

const char *logs_place(const struct request *request) {
    size_t count = 0;
    while (request->operands[count])
        count++;
    return count ? describe_command((const char *const *)request->operands, count)
                 : request->options.dir;
}

struct run {
    const struct process *first;
    size_t processes;
};

struct run_list {
    struct run **items;
    size_t count;
};

/* In the order of their first processes. */
static struct run_list list_runs(const struct log_list *logs, bool named_too) {
    struct run_list runs = {0};
    struct map by_name = {0};
    for (size_t i = 0; i < logs->count; i++) {
        const struct process *process = logs->items[i].process;
        if (logs->items[i].named && !named_too)
            continue;
        struct run **slot = (struct run **)map_slot(&by_name, process->run, strlen(process->run));
        if (!*slot) {
            *slot = pool_alloc(sizeof **slot);
            (*slot)->first = process;
            ARRAY_ADD(runs, *slot);
        }
        (*slot)->processes++;
    }
    return runs;
}

static bool is_wanted(const struct request *request, const struct log *log, const char *run) {
    const struct process *process = log->process;
    return (process->run == run || request->all_runs || (log->named && !request->run)) &&
           (request->run_is_unique || process->start >= request->since) &&
           (!request->task || log->in_roll || process->setup.task == intern(request->task)) &&
           (request->rank == UNKNOWN || process->rank == request->rank) &&
           (request->pid == UNKNOWN || process->pid == request->pid);
}

static void admit_unlogged(struct report *report, const struct log *marker) {
    if (!report->coverage.unlogged++)
        report->coverage.unlogged_reason = marker->unlogged;
    report_caveat(report, NULL, "%s called CUDA and has no log (%s), so its findings are missing",
                  describe_process(marker->process), marker->unlogged);
}

bool logs_choose(struct report *report, struct log_list *logs) {
    const struct request *request = report->request;
    struct run_list runs = list_runs(logs, false);
    const char *run = intern(request->run);
    if (!run && runs.count)
        run = runs.items[runs.count - 1]->first->run;
    if (!request->run && !request->all_runs && runs.count > 1)
        report_caveat(report, NULL, "this is the latest of %zu runs; --list-runs shows them all",
                      runs.count);

    size_t found = logs->count;
    logs->count = 0;
    for (size_t i = 0; i < found; i++) {
        bool wanted = is_wanted(request, &logs->items[i], run);
        if (wanted && logs->items[i].unlogged)
            admit_unlogged(report, &logs->items[i]);
        else if (wanted)
            logs->items[logs->count++] = logs->items[i];
        else if (logs->items[i].lines.fd >= 0)
            lines_close(&logs->items[i].lines);
    }
    if (request->pid == UNKNOWN || !logs->count)
        report->coverage.unread = logs->unread;
    if (report->coverage.unread)
        report_caveat(report, NULL, "%s in %s could not be read, and may be of this run",
                      describe_count(logs->unread, "log", "logs"), logs_place(request));
    if (found && !logs->count && !coverage_lacks_logs(&report->coverage) && !request->since &&
        !request->follow)
        return complain("no log is of the run, rank or process asked for; try --list-runs");
    if (logs->count) {
        report->start = logs->items[0].process->start;
        report->first = logs->items[0].process;
        report->run = list_runs(logs, true).count == 1 ? report->first->run : NULL;
    }
    ARRAY_SORT(*logs, by_rank);
    return true;
}

void logs_print_runs(const struct printer *out, const struct log_list *logs) {
    struct run_list runs = list_runs(logs, true);
    struct table table = {0};
    TABLE_ROW(&table, "run", "started", "processes", "command");
    for (size_t i = 0; i < runs.count; i++) {
        const struct process *first = runs.items[i]->first;
        TABLE_ROW(&table, first->run, describe_date(first->start),
                  pool_format("%zu", runs.items[i]->processes), first->setup.title);
    }
    table_print(&table, out);
}
