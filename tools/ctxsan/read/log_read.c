/* One log file: its header, its lines, and what to make of damage. */
#include "tools/ctxsan/read/log.h"

#include "lib/common/markers.h"
#include "tools/ctxsan/read/liveness.h"
#include "tools/ctxsan/read/record.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_NAMED_BAD_LINES = 5
};

static void read_overrides(struct process *process, const cJSON *header) {
    for (const cJSON *item = field_items(header, "checks"); item; item = item->next) {
        enum check check;
        enum severity severity;
        if (item->string && cJSON_IsString(item) && check_from_name(item->string, &check) &&
            severity_from_name(item->valuestring, &severity)) {
            process->overridden[check] = true;
            process->override[check] = severity;
        }
    }
}

static struct setup read_setup(const cJSON *header) {
    struct setup setup = {.launcher = field_text(header, "launcher"),
                          .job = field_text(header, "job"),
                          .task = field_text(header, "task"),
                          .title = field_text(header, "title"),
                          .boot = field_text(header, "boot"),
                          .inode = field_hex(header, "inode"),
                          .world_size = field_int(header, "world_size"),
                          .local_rank_rule = field_flag(header, "local_rank_rule"),
                          .log_version = field_int(header, "version")};
    for (enum faults faults = FAULTS_OFF; faults <= FAULTS_EXACT; faults++)
        if (field_text(header, "faults") == intern(faults_names[faults]))
            setup.faults = faults;
    return setup;
}

static void read_command(struct process *process, const cJSON *header) {
    for (const cJSON *item = field_items(header, "command"); item; item = item->next)
        if (cJSON_IsString(item))
            ARRAY_ADD(process->arguments, intern(item->valuestring));
    /* Version 1 read the command line late, after setproctitle may have padded it with NULs. */
    while (process->setup.log_version == 1 && process->arguments.count > 1 &&
           !*process->arguments.items[process->arguments.count - 1])
        process->arguments.count--;
    process->command = describe_command(process->arguments.items, process->arguments.count);
    if (!process->setup.title)
        process->setup.title = process->command;
}

static struct process *read_header(const cJSON *header, const char *path) {
    struct process *process = pool_alloc(sizeof *process);
    int64_t seconds = field_number(header, "start_sec");
    int nanoseconds = field_int(header, "start_nsec");
    *process = (struct process){
        .path = path,
        .run = field_text_or(header, "run", ""),
        .host = field_text_or(header, "host", "?"),
        .cwd = field_text(header, "cwd"),
        .suppressions = field_text(header, "suppressions"),
        .pid = field_int(header, "pid"),
        .ppid = field_int(header, "ppid"),
        .rank = field_int(header, "rank"),
        .local_rank = field_int(header, "local_rank"),
        .start = seconds > 0 && seconds <= UINT32_MAX ? seconds * 1000000000 : 0,
        .forked = field_flag(header, "forked"),
        .traced = field_flag(header, "trace"),
        .setup = read_setup(header),
        .driver_version = UNKNOWN,
        .cupti.version = UNKNOWN,
        .ending = ENDING_UNKNOWN,
        .status = UNKNOWN,
        .signal = UNKNOWN,
    };
    process->start += nanoseconds > 0 ? nanoseconds : 0;
    read_command(process, header);
    read_overrides(process, header);
    return process;
}

static bool is_cut_header(const struct lines *lines) {
    static const char opening[] = "{\"type\":\"header\"";
    return lines->unfinished && json_is_unclosed(lines->text, lines->length) &&
           (starts_with(lines->text, opening) || starts_with(opening, lines->text));
}

static const char *why_foreign(const struct lines *lines) {
    const char *packed = why_packed(lines->text, lines->length);
    if (packed)
        return packed;
    if (lines->length >= 4 &&
        (!memcmp(lines->text, "\xff\xfe\0\0", 4) || !memcmp(lines->text, "\0\0\xfe\xff", 4)))
        return "it is UTF-32, and a log is UTF-8";
    if (lines->length > 4 && memchr(lines->text, '{', 4) && memchr(lines->text, '\0', 4))
        return "it is UTF-16, and a log is UTF-8";
    if (strstr(lines->text, "}\r{"))
        return "its lines end in CR, and a log's end in LF or CRLF";
    return "its first line is not a log's header";
}

static enum log_opening judge_header(struct log *log, const char *path, const char **problem) {
    struct lines *lines = &log->lines;
    enum line_status status = lines->fd < 0 ? LINE_FAILED : lines_next(lines);
    if (status == LINE_FAILED) {
        *problem = pool_format("%s: %s", path, strerror(errno));
        return LOG_REFUSED;
    }
    const cJSON *header = NULL;
    if (status == LINE_READ && !json_is_too_deep(lines->text, lines->length))
        header = json_parse(lines->text, lines->length);
    bool cut = status == LINE_READ && !header && is_cut_header(lines);
    if (status == LINE_END || cut) {
        *problem =
            pool_format("%s: %s", path, cut ? "it is cut short in its header" : "it is empty");
        return LOG_EMPTY;
    }
    if (field_text(header, "format") != intern("ctxsan-log")) {
        *problem =
            pool_format("%s: not a ctxsan log: %s", path,
                        status == LINE_READ ? why_foreign(lines) : "its first line is too long");
        return LOG_FOREIGN;
    }
    int version = field_int(header, "version");
    if (version < OLDEST_LOG_VERSION || version > LOG_VERSION) {
        *problem =
            version < OLDEST_LOG_VERSION
                ? pool_format("%s: its header has no valid version", path)
                : pool_format("%s: log version %d is from a newer ctxsan (%s); this one "
                              "reads version %d",
                              path, version, field_text_or(header, "tool", "?"), LOG_VERSION);
        return LOG_REFUSED;
    }
    log->process = read_header(header, path);
    log->run_hash = run_hash(log->process->run);
    return LOG_OPENED;
}

enum log_opening log_read_header(struct log *log, const char *path, const char **problem) {
    *log = (struct log){0};
    lines_open(&log->lines, path);
    enum log_opening opening = judge_header(log, path, problem);
    if (log->lines.fd < 0)
        return opening;
    struct stat status;
    bool regular = !fstat(log->lines.fd, &status) && S_ISREG(status.st_mode);
    log->size = regular ? (uint64_t)status.st_size : 0;
    /* A job has more logs than we may keep open, but a pipe can be read only once. */
    if (regular || opening != LOG_OPENED)
        lines_close(&log->lines);
    return opening;
}

struct reading {
    struct report *report;
    struct process *process;
    size_t broken_line; /* the last line, if it began as a record but did not parse */
    size_t bad_lines;
    bool killed; /* the next line says so, and a write that death cut short is no loss */
};

static void reject_line(struct reading *reading, size_t number, const char *problem) {
    const char *path = reading->process->path;
    if (++reading->bad_lines <= MAX_NAMED_BAD_LINES)
        complain("%s:%zu: %s; the line is skipped", path, number, problem);
    if (reading->bad_lines == 1)
        report_caveat(reading->report, reading->process,
                      "%s is damaged, first at line %zu: the report is incomplete", path, number);
    reading->report->damaged = reading->process->lost_records = true;
}

/* A write that stopped half-way is the file's last line, or all that follows it is word of
 * the loss or of the end. A broken line anywhere else is damage. */
static void settle_broken_line(struct reading *reading, bool was_cut) {
    if (reading->broken_line && was_cut) {
        report_caveat(reading->report, reading->process,
                      "the log is cut short at %s:%zu, and was read as far as it goes",
                      reading->process->path, reading->broken_line);
        reading->process->lost_records |= !reading->killed;
    } else if (reading->broken_line) {
        reject_line(reading, reading->broken_line, "not valid JSON");
    }
    reading->broken_line = 0;
}

static void read_line(struct reading *reading, const struct lines *lines) {
    const cJSON *record = json_parse(lines->text, lines->length);
    if (reading->broken_line) {
        const char *type = field_text(record, "type");
        reading->killed = type == intern("ended") && field_int(record, "signal") > 0;
        settle_broken_line(reading, type == intern("ended") || type == intern("lost"));
    }
    const char *problem = lines->text[0] == '{' ? "not valid JSON" : "not a JSON object";
    if (record)
        problem = record_apply(reading->report, reading->process, record);
    /* A file system that lost power may leave zeros in place of the last writes. */
    if (!record && (json_is_unclosed(lines->text, lines->length) || !lines->text[0]))
        reading->broken_line = lines->number;
    else if (problem)
        reject_line(reading, lines->number, problem);
}

static bool read_records(struct reading *reading, struct lines *lines, bool running) {
    const char *path = reading->process->path;
    enum line_status status;
    while ((status = lines_next(lines)) == LINE_READ && !(running && lines->unfinished)) {
        if (json_is_too_deep(lines->text, lines->length))
            return complain("%s:%zu: nested deeper than %d levels", path, lines->number,
                            MAX_NESTING);
        read_line(reading, lines);
    }
    if (status == LINE_TOO_LONG)
        return complain("%s:%zu: the line is longer than %d MiB", path, lines->number,
                        MAX_LINE >> 20);
    if (status == LINE_FAILED)
        return complain("%s: %s", path, strerror(errno));
    settle_broken_line(reading, true);
    if (reading->bad_lines > MAX_NAMED_BAD_LINES)
        complain("%s: %zu bad lines in all", path, reading->bad_lines);
    return true;
}

static void look_for_marker(struct process *process) {
    const char *path = process->path;
    if (process->lost_records || !ends_with(path, LOG_SUFFIX))
        return;
    int stem = (int)(strlen(path) - strlen(LOG_SUFFIX));
    if (access(pool_format("%.*s" INCOMPLETE_SUFFIX, stem, path), F_OK))
        return;
    process->lost_records = true;
    process->losses[LOSS_RECORDS] = (struct loss){"nothing more could be written", UNKNOWN};
}

/* Once `run` has seen its launcher end, the ranks have ended too. A forked worker with no context
 * never says that it has, and has nothing to leak. */
static void allow_for_life(struct process *process, const struct request *request) {
    if (process->ending != ENDING_UNKNOWN || request->since ||
        (process->forked && !process->contexts.count))
        return;
    process->ending = ENDING_RUNNING;
    process->setup.out_of_sight = true;
}

bool log_read_records(struct log *log, struct report *report) {
    struct reading reading = {.report = report, .process = log->process};
    if (log->lines.fd < 0) {
        if (!lines_open(&log->lines, log->process->path))
            return complain("%s: %s", log->process->path, strerror(errno));
        lines_next(&log->lines);
    }
    /* Asked before reading: if it has ended now, nothing is missed. */
    enum liveness liveness = log_liveness(log->process, log->lines.fd);
    if (liveness == LIVENESS_RUNNING)
        log->process->ending = ENDING_RUNNING;
    bool read = read_records(&reading, &log->lines, liveness != LIVENESS_ENDED);
    if (liveness == LIVENESS_OUT_OF_SIGHT)
        allow_for_life(log->process, report->request);
    look_for_marker(log->process);
    lines_close(&log->lines);
    return read;
}
