#include "shim/session/header.h"

#include "shim/host/output.h"
#include "shim/host/settings.h"
#include "shim/session/log_file.h"

#include <sys/utsname.h>
#include <unistd.h>

static char scratch[PATH_MAX];

/* A long command is cut, so that the header fits even a small log. */
static void add_command(struct log *log) {
    size_t room = log->limit / 16 < sizeof scratch ? log->limit / 16 + 1 : sizeof scratch;
    ssize_t length = output_read_file("/proc/self/cmdline", scratch, room);
    log_open(log, "command", '[');
    for (char *word = scratch; length > 0 && word < scratch + length; word += strlen(word) + 1)
        log_string(log, NULL, word);
    log_close(log, ']');
}

static void add_checks(struct log *log) {
    log_open(log, "checks", '{');
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (settings.overridden[check])
            log_string(log, checks[check].name, severity_names[settings.override[check]]);
    log_close(log, '}');
}

void header_write(struct model *model, const struct timespec *start, bool forked) {
    struct log *log = &model->log;
    struct utsname system = {0};
    int rank;
    uname(&system);
    settings_ranks(&rank, &model->local_rank);
    log_begin(log, LOG_LAST_WORD, "header");
    log_string(log, "format", "ctxsan-log");
    log_number(log, "version", LOG_VERSION);
    log_string(log, "tool", CTXSAN_VERSION);
    log_string(log, "run", settings.run);
    log_string(log, "host", system.nodename);
    log_number(log, "pid", getpid());
    log_number(log, "ppid", getppid());
    add_command(log);
    log_string(log, "cwd", getcwd(scratch, sizeof scratch));
    log_number(log, "start_sec", start->tv_sec);
    log_number(log, "start_nsec", start->tv_nsec);
    log_number_or_null(log, "rank", rank, rank != UNKNOWN);
    log_number_or_null(log, "local_rank", model->local_rank, model->local_rank != UNKNOWN);
    log_flag(log, "forked", forked);
    log_flag(log, "go", model->go);
    log_flag(log, "trace", settings.trace);
    log_string(log, "faults", faults_names[settings.faults]);
    add_checks(log);
    log_string(log, "suppressions", *settings.suppressions ? settings.suppressions : NULL);
    if (!log_end(log))
        log_file_give_up(log, "there is no room for it");
}
