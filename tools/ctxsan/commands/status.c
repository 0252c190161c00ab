/* `ctxsan status`. Each look reads the logs and the status files afresh. */
#include "tools/ctxsan/commands/commands.h"

#include "lib/common/procfs.h"
#include "tools/ctxsan/commands/load.h"
#include "tools/ctxsan/formats/status.h"
#include "tools/ctxsan/read/liveness.h"
#include "tools/ctxsan/read/log.h"
#include "tools/ctxsan/read/nvml.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/status.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WATCH_SECONDS = 2,
    MOST_PROC_BYTES = 64 << 20,
    MOST_GENERATIONS = 64
};

/* What a process ID stands for. It outlives the pool. */
static struct {
    char place[PATH_MAX];
    char log[PATH_MAX]; /* of a descendant, whose run is the one that is meant; or empty */
    char run[MAX_RUN_NAME + 1];
} meant;

static char *read_proc(const char *pid, const char *name, size_t *size) {
    return read_all(open(pool_format("/proc/%s/%s", pid, name), O_RDONLY | O_CLOEXEC),
                    MOST_PROC_BYTES, size);
}

/* The shim keeps a page of its log mapped. */
static char *mapped_log(const char *pid, char *maps) {
    for (char *line; (line = strsep(&maps, "\n"));) {
        char *path = strchr(line, '/');
        if (path && starts_with(path_base(path), "ctxsan-") && ends_with(path, ".jsonl"))
            return access(path, F_OK) ? pool_format("/proc/%s/root%s", pid, path) : path;
    }
    return NULL;
}

static const char *inherited(const char *pid, enum option_id option) {
    size_t size;
    const char *variables = read_proc(pid, "environ", &size);
    const char *prefix = pool_format("%s=", option_table[option].variable);
    for (const char *each = variables; each && each < variables + size; each += strlen(each) + 1)
        if (starts_with(each, prefix))
            return each + strlen(prefix);
    return NULL;
}

/* A process that has not called CUDA may be the launcher of those that have. */
static char *inherited_folder(const char *pid) {
    const char *folder = inherited(pid, OPTION_DIR);
    return folder ? path_join(pool_format("/proc/%s/cwd", pid), folder) : NULL;
}

static bool descends_from(const char *pid, const char *ancestor) {
    struct ancestor process = {.parent = (pid_t)strtol(pid, NULL, 10)};
    for (unsigned i = 0; i < MOST_GENERATIONS && procfs_describe(process.parent, &process); i++)
        if (process.parent == strtol(ancestor, NULL, 10))
            return true;
    return false;
}

/* `ctxsan run` and pytest set the folder only for their children. One with a log is surest. */
static const char *descendants_folder(struct request *request, const char *ancestor) {
    const char *log = NULL, *folder = NULL, *run = NULL;
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && !log && (entry = readdir(all));) {
        const char *pid = entry->d_name;
        size_t size;
        if (pid[strspn(pid, "0123456789")] || !descends_from(pid, ancestor))
            continue;
        log = mapped_log(pid, read_proc(pid, "maps", &size));
        if (!folder && (folder = inherited_folder(pid)))
            run = inherited(pid, OPTION_RUN);
    }
    if (all)
        closedir(all);
    if (log) {
        snprintf(meant.log, sizeof meant.log, "%s", log);
        return pool_format("%.*s", (int)(path_base(log) - log), log);
    }
    /* A launcher's job ID outranks a name that the shim made up. */
    if (run && *run && !request->run && !starts_with(run, "auto-")) {
        snprintf(meant.run, sizeof meant.run, "%s", run);
        request->run = meant.run;
    }
    return folder;
}

/* Puts the place of a process's logs where its ID was. */
static bool resolve_pid(struct request *request) {
    const char *pid = request->operands[0];
    if (!*pid || pid[strspn(pid, "0123456789")] || !access(pid, F_OK))
        return true;
    size_t size;
    char *maps = read_proc(pid, "maps", &size);
    if (!maps)
        return complain("%s: %s", pid,
                        errno == ENOENT ? "no such process or folder"
                                        : "that process is not yours to look into");
    const char *place = mapped_log(pid, maps);
    if (!place && !(place = descendants_folder(request, pid)) && !(place = inherited_folder(pid)))
        return complain("process %s has no log, nor has any that it started: they have not called "
                        "CUDA, or were not started under ctxsan",
                        pid);
    snprintf(request->operands[0] = meant.place, sizeof meant.place, "%s", place);
    return true;
}

static bool runs_here(const struct process *process) {
    struct stat status;
    int fd = open_regular(process->path, &status);
    bool runs = fd >= 0 && log_liveness(process, fd) == LIVENESS_RUNNING;
    if (fd >= 0)
        close(fd);
    return runs;
}

/* A short run that came and went must not hide a long one that goes on. One on this host is sure
 * to be running, so it comes first. */
static bool choose_run(struct request *request) {
    struct log_list logs = {0};
    if (!logs_find(request, &logs))
        return false;
    for (size_t i = logs.count; i--;) {
        const struct process *process = logs.items[i].process;
        if (logs.items[i].unlogged || (request->run && !strcmp(process->run, request->run)) ||
            strlen(process->run) >= sizeof meant.run || !runs_here(process) ||
            (*meant.log && !is_same_file(process->path, meant.log)))
            continue;
        if (request->run) {
            complain("run %s is going on too; --run chooses", process->run);
            break;
        }
        request->run = memcpy(meant.run, process->run, strlen(process->run) + 1);
    }
    return true;
}

static bool is_running(const struct report *report) {
    for (size_t i = 0; i < report->processes.count; i++)
        if (!process_has_ended(report->processes.items[i]))
            return true;
    return false;
}

static void show(struct report *report) {
    const struct request *request = report->request;
    if (request->format == FORMAT_JSON) {
        struct json json = {.file = stdout};
        nvml_measure(report);
        (request->watch ? json_open_line : json_open)(&json, NULL, '{');
        status_json(&json, report);
        json_close(&json, '}');
        return;
    }
    const struct printer out = printer_for(stdout, request->colour);
    if (request->watch && isatty(STDOUT_FILENO))
        fputs("\033[H\033[2J", stdout);
    status_text_waits(&out, report);
    fflush(stdout);
    nvml_measure(report);
    status_text_memory(&out, report);
}

/* Returns the exit status. */
static int look(struct request *request) {
    if (!request->run && !choose_run(request))
        return STATUS_BAD_INPUT;
    struct report *report = report_load(request);
    if (!report)
        return STATUS_BAD_INPUT;
    if (!is_running(report)) {
        if (report->processes.count)
            complain("the run in %s has ended; `ctxsan report` tells how", logs_place(request));
        else
            complain("found no log in %s; a process has one from its first CUDA call",
                     logs_place(request));
        return STATUS_SAW_NOTHING;
    }
    show(report);
    if (!fflush(stdout) && !ferror(stdout))
        return STATUS_CLEAN;
    complain("cannot write the status: %s", strerror(errno));
    return STATUS_BAD_INPUT;
}

int command_status(int count, char **arguments) {
    struct request request;
    request_init(&request);
    if (!request_read_environment(&request) ||
        !flags_parse(&request, COMMAND_STATUS, count, arguments))
        return STATUS_BAD_INPUT;
    if (request.help)
        return print_help("status");
    if (request.operands[0] && request.operands[1]) {
        complain("status takes one folder or process ID");
        return STATUS_BAD_INPUT;
    }
    if (request.operands[0] && !resolve_pid(&request))
        return STATUS_BAD_INPUT;
    int status = look(&request);
    if (!request.watch || status != STATUS_CLEAN)
        return status;
    while (status == STATUS_CLEAN) {
        pool_release();
        sleep(WATCH_SECONDS);
        status = look(&request);
    }
    return status == STATUS_SAW_NOTHING ? STATUS_CLEAN : status;
}
