#include "tools/ctxsan/commands/preflight.h"

#include "tools/ctxsan/analyse/findings.h"
#include "tools/ctxsan/report/report.h"
#include "tools/ctxsan/util/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char *parent_of(const char *path) {
    const char *parent = path_join(path, "..");
    return *parent ? parent : ".";
}

/* Whether `path`, which need not exist yet, can be written. With `parents` they can be missing. */
static bool is_writable(const char *path, bool parents) {
    if (!access(path, W_OK))
        return true;
    if (errno != ENOENT || !strcmp(path, "/"))
        return false;
    return parents && strcmp(path, ".") != 0 ? is_writable(parent_of(path), true)
                                             : !access(parent_of(path), W_OK);
}

static void make_parents(const char *path) {
    char *folder = pool_format("%s", path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folder, 0777);
    }
}

static bool is_pipe(const char *path) {
    struct stat status;
    return path && !stat(path, &status) && S_ISFIFO(status.st_mode);
}

static bool check_rereadable(const char *path) {
    return !is_pipe(path) ||
           complain("%s is a pipe, and it must be read more than once; save it to a file", path);
}

const char *log_folder_problem(const char *folder) {
    struct stat status;
    if (!stat(folder, &status) && !S_ISDIR(status.st_mode))
        return pool_format("cannot write logs to %s: it is not a folder", folder);
    return is_writable(folder, true)
               ? NULL
               : pool_format("cannot write logs to %s: %s", folder, strerror(errno));
}

static bool check_log_folder(const char *folder) {
    const char *problem = log_folder_problem(folder);
    return !problem || complain("%s; choose another with --dir", problem);
}

static bool check_output(const struct request *request) {
    const char *output = request->output;
    struct stat status;
    if (!output || !strcmp(output, "-"))
        return true;
    /* The shim makes its folder only when a process calls CUDA. */
    if (path_within(output, request->options.dir))
        make_parents(output);
    if (!stat(output, &status) && S_ISDIR(status.st_mode))
        return complain("cannot write the report to %s: it is a folder", output);
    return is_writable(output, false) ||
           complain("cannot write the report to %s: %s", output, strerror(errno));
}

static bool check_rule_file(const struct request *request, const char *path, bool reread) {
    if (is_same_file(path, request->output))
        return complain("%s: the report would overwrite these suppressions; >> adds to them", path);
    return !reread || check_rereadable(path);
}

bool preflight_run(const struct request *request) {
    const struct options *options = &request->options;
    if (!check_log_folder(options->dir) || !check_rule_file(request, options->suppressions, true))
        return false;
    struct request trial = *request;
    if (is_pipe(trial.baseline))
        trial.baseline = NULL; /* trying it would use it up */
    return check_output(request) && report_judge(report_new(&trial));
}

bool preflight_report(const struct request *request) {
    bool reread = request->follow;
    bool fine = check_rule_file(request, request->options.suppressions, reread);
    for (size_t i = 0; i < request->suppression_count; i++)
        fine &= check_rule_file(request, request->suppressions[i], reread);
    if (!reread)
        return fine;
    for (char **path = request->operands; *path; path++)
        fine &= check_rereadable(*path);
    return fine && check_rereadable(request->baseline) && check_output(request);
}
