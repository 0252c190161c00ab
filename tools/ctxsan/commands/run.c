#include "tools/ctxsan/commands/commands.h"

#include "lib/common/environment.h"
#include "lib/common/launchers.h"
#include "tools/ctxsan/commands/launch.h"
#include "tools/ctxsan/commands/load.h"
#include "tools/ctxsan/commands/preflight.h"
#include "tools/ctxsan/commands/preload.h"
#include "tools/ctxsan/commands/roll.h"
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/read/log.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/status.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void complain_of_option(const char *line) {
    complain("%s", starts_with(line, "ctxsan: ") ? line + strlen("ctxsan: ") : line);
}

/* Under `srun ctxsan run ...` each rank reports on itself, and `ctxsan report` on them all. */
static void join_job(struct request *request) {
    struct job job;
    launcher_job(&job);
    if (!*job.task || launcher_placement().world_size < 2)
        return;
    request->task = pool_format("%s", job.task);
    setenv(TASK_VARIABLE, job.inheritance, true);
    if (!*request->options.run)
        memcpy(request->options.run, job.name, sizeof job.name);
}

static void name_run(struct request *request) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    request->since = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
    join_job(request);
    request->run_is_unique = !*request->options.run;
    if (request->run_is_unique) {
        char date[32];
        unsigned salt = (unsigned)getpid();
        if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) < 0)
            salt ^= (unsigned)now.tv_nsec;
        strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime(&now.tv_sec));
        snprintf(request->options.run, sizeof request->options.run, "%s-%08x", date, salt);
    }
    request->run = request->options.run;
    setenv(option_table[OPTION_RUN].variable, request->run, true);
}

/* So that a wrapper script may change its folder before it starts the program. */
static void export_absolute(enum option_id id, const char *path) {
    char cwd[PATH_MAX];
    if (*path && *path != '/' && getcwd(cwd, sizeof cwd))
        setenv(option_table[id].variable, pool_format("%s/%s", cwd, path), true);
}

static void export_default(enum option_id id, const char *value) {
    const char *given = getenv(option_table[id].variable);
    setenv(option_table[id].variable, value, !given || !*given);
}

/* DeepSpeed puts values into a shell command, and not every release quotes them. */
static void export_for_other_nodes(void) {
    static const char *const prefixes[] = {FORWARDED_PREFIXES};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *unsafe = strcmp(prefixes[i], "OMPI_") ? " \t\n\"'`$&|;<>()\\*?[#" : "";
        for (enum option_id id = 0; id < OPTION_COUNT; id++) {
            const char *value = environment_value(option_table[id].variable);
            const char *name = pool_format("%s%s", prefixes[i], option_table[id].variable);
            if (value && !strpbrk(value, unsafe))
                setenv(name, value, true);
            else
                unsetenv(name);
        }
    }
}

static void append_ending(const struct process *process, int wait_status) {
    const char *path = process->path;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t time = now.tv_sec * INT64_C(1000000000) + now.tv_nsec - process->start;
    int fd = open(path, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    char last = '\n';
    /* The process may have died in the middle of a line. */
    bool whole = fd < 0 || pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) < 1 || last == '\n';
    bool killed = WIFSIGNALED(wait_status);
    if (fd < 0 || dprintf(fd, "%s{\"type\":\"ended\",\"time\":%" PRId64 ",\"%s\":%d}\n",
                          whole ? "" : "\n", time < 0 ? 0 : time, killed ? "signal" : "status",
                          killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status)) < 0)
        complain("%s: cannot record how the program ended: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
}

static bool record_ending(const struct request *request, struct outcome outcome) {
    struct log_list logs = {0};
    if (!logs_find(request, &logs))
        return false;
    for (size_t i = logs.count; i--;) {
        const struct process *process = logs.items[i].process;
        if (process->pid == outcome.pid && process->ppid == getpid() &&
            process->start >= request->since && !strcmp(process->run, request->run)) {
            append_ending(process, outcome.wait_status);
            break;
        }
    }
    return true;
}

/* A shell stops a script at Ctrl-C only if the command died of it; a status of 130 is not enough.
 */
static int end_as_if_killed(int signal) {
    if (signal == SIGINT) {
        pool_release();
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        raise(SIGINT);
    }
    return STATUS_SIGNAL_BASE + signal;
}

static int run_and_report(struct request *request) {
    char **program = request->operands;
    const char *path = program_path(program[0]);
    const char *obstacle = path ? program_obstacle(path) : NULL;
    if (obstacle)
        complain("%s %s; only the programs that it starts can be checked", path, obstacle);

    struct outcome outcome = launch(program);
    if (outcome.error) {
        complain("cannot run %s: %s", program[0], strerror(outcome.error));
        return outcome.error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    }
    /* A closed stderr or a file-size limit must not replace the program's status. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    request->program = program;
    int *wait_status = pool_alloc(sizeof *wait_status);
    *wait_status = outcome.wait_status;
    request->wait_status = wait_status;
    while (*request->operands)
        request->operands++;
    roll_call(request);
    struct report *report = record_ending(request, outcome) ? report_load(request) : NULL;
    int status = report ? report_write(report, stderr) : STATUS_BAD_INPUT;
    if (report && !request->output && ferror(stderr)) /* nobody reads it, but the verdict stands */
        status = report_status(report);
    if (WIFSIGNALED(outcome.wait_status))
        return end_as_if_killed(WTERMSIG(outcome.wait_status));
    return WEXITSTATUS(outcome.wait_status) ? WEXITSTATUS(outcome.wait_status) : status;
}

int command_run(int count, char **arguments) {
    struct request request;
    request_init(&request);
    if (!flags_parse(&request, COMMAND_RUN, count, arguments))
        return STATUS_BAD_INPUT;
    if (request.help)
        return print_help("run");
    if (!*request.operands) {
        complain("no program to run; try `ctxsan run -- ./app`");
        return STATUS_BAD_INPUT;
    }
    options_init(&request.options);
    if (options_read(&request.options, environ, complain_of_option) || !preflight_run(&request) ||
        !preload_shim())
        return STATUS_BAD_INPUT;
    name_run(&request);
    export_default(OPTION_BRIEF, "on"); /* the report tells each story */
    export_absolute(OPTION_DIR, request.options.dir);
    export_absolute(OPTION_SUPPRESSIONS, request.options.suppressions);
    export_for_other_nodes();
    roll_open(&request);
    return run_and_report(&request);
}
