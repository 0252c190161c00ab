/* `ctxsan status`. Each look reads the logs and the status files afresh. */
#include "tools/ctxsan/commands/commands.h"

#include "tools/ctxsan/commands/load.h"
#include "tools/ctxsan/formats/status.h"
#include "tools/ctxsan/read/liveness.h"
#include "tools/ctxsan/read/log.h"
#include "tools/ctxsan/read/nvml.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WATCH_SECONDS = 2,
    MOST_PROC_BYTES = 64 << 20
};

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

/* A process that has not called CUDA may be the launcher of those that have. */
static char *inherited_folder(const char *pid) {
    size_t size;
    const char *variables = read_proc(pid, "environ", &size);
    const char *prefix = pool_format("%s=", option_table[OPTION_DIR].variable);
    for (const char *each = variables; each && each < variables + size; each += strlen(each) + 1)
        if (starts_with(each, prefix))
            return path_join(pool_format("/proc/%s/cwd", pid), each + strlen(prefix));
    return NULL;
}

/* Puts the place of a process's logs where its ID was. The result outlives the pool. */
static bool resolve_pid(char **operand) {
    const char *pid = *operand;
    if (!*pid || pid[strspn(pid, "0123456789")] || !access(pid, F_OK))
        return true;
    size_t size;
    char *maps = read_proc(pid, "maps", &size);
    if (!maps)
        return complain("%s: %s", pid,
                        errno == ENOENT ? "no such process or folder"
                                        : "that process is not yours to look into");
    const char *place = mapped_log(pid, maps);
    if (!place && !(place = inherited_folder(pid)))
        return complain("process %s has no log: it has not called CUDA, or was not started under "
                        "ctxsan. For a launcher, name the folder of its logs",
                        pid);
    static char path[PATH_MAX];
    snprintf(*operand = path, sizeof path, "%s", place);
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
    static char chosen[MAX_RUN_NAME + 1];
    struct log_list logs = {0};
    if (!logs_find(request, &logs))
        return false;
    for (size_t i = logs.count; i--;) {
        const struct process *process = logs.items[i].process;
        if (logs.items[i].unlogged || (request->run && !strcmp(process->run, request->run)) ||
            strlen(process->run) >= sizeof chosen || !runs_here(process))
            continue;
        if (request->run) {
            complain("run %s is going on too; --run chooses", process->run);
            break;
        }
        request->run = memcpy(chosen, process->run, strlen(process->run) + 1);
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
    if (request.operands[0] && !resolve_pid(&request.operands[0]))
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
