#include "shim/session/header.h"

#include "lib/common/procfs.h"
#include "shim/host/settings.h"
#include "shim/session/log_file.h"

#include <sys/utsname.h>
#include <unistd.h>

static char scratch[PATH_MAX];

/* A long command is cut, so that the header fits even a small log. */
static void add_command(struct log *log) {
    size_t length = startup.command_length;
    length = length < log->limit / 16 ? length : log->limit / 16;
    memcpy(scratch, startup.command, length);
    scratch[length] = '\0';
    log_open(log, "command", '[');
    for (char *word = scratch; word < scratch + length; word += strlen(word) + 1)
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

static const char *or_null(const char *text) {
    return *text ? text : NULL;
}

static void add_job(struct log *log, const struct placement *place) {
    log_number_or_null(log, "rank", place->rank, place->rank != UNKNOWN);
    log_number_or_null(log, "local_rank", place->local_rank, place->local_rank != UNKNOWN);
    log_number_or_null(log, "world_size", place->world_size, place->world_size != UNKNOWN);
    log_flag(log, "local_rank_rule", settings.devices_local_rank);
    log_string(log, "launcher", place->launcher);
    log_string(log, "job", or_null(startup.job.name));
    log_string(log, "task", or_null(startup.job.task));
}

void header_write(struct model *model, const struct timespec *start, bool forked) {
    struct log *log = &model->log;
    struct utsname system = {0};
    struct placement place = launcher_placement();
    char boot[BOOT_ID_SIZE];
    procfs_boot_id(boot);
    uname(&system);
    model->local_rank = place.local_rank;
    log_begin(log, LOG_LAST_WORD, "header");
    log_string(log, "format", "ctxsan-log");
    log_number(log, "version", LOG_VERSION);
    log_string(log, "tool", CTXSAN_VERSION);
    log_string(log, "run", settings.run);
    log_string(log, "host", system.nodename);
    log_number(log, "pid", getpid());
    log_number(log, "ppid", getppid());
    log_string(log, "boot", or_null(boot));
    log_hex(log, "inode", log_file_inode());
    add_command(log);
    log_string(log, "title", or_null(startup.title));
    log_string(log, "cwd", getcwd(scratch, sizeof scratch));
    log_number(log, "start_sec", start->tv_sec);
    log_number(log, "start_nsec", start->tv_nsec);
    add_job(log, &place);
    log_flag(log, "forked", forked);
    log_flag(log, "go", model->go);
    log_flag(log, "trace", settings.trace);
    log_string(log, "faults", faults_names[settings.faults]);
    add_checks(log);
    log_string(log, "suppressions", or_null(settings.suppressions));
    /* A log that could not go on to say what it lost would pass for whole. */
    if (!log_end(log) || (log_file_path() && log->size + LOG_RESERVE > log->limit))
        log_file_give_up(log, "there is no room for it");
}
