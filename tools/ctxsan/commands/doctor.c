/* `ctxsan doctor`: a table of self-checks, most of them judged from one real run under the shim. */
#include "tools/ctxsan/commands/commands.h"

#include "lib/common/environment.h"
#include "lib/common/launchers.h"
#include "tools/ctxsan/commands/launch.h"
#include "tools/ctxsan/commands/load.h"
#include "tools/ctxsan/commands/preflight.h"
#include "tools/ctxsan/commands/preload.h"
#include "tools/ctxsan/commands/probe.h"
#include "tools/ctxsan/commands/scratch.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/status.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum health {
    HEALTH_SKIPPED,
    HEALTH_GOOD,
    HEALTH_DOUBTFUL,
    HEALTH_BAD
};

struct diagnosis {
    enum health health;
    const char *text, *advice;
};

struct examination {
    const char *program;
    const char *shim;
    struct options options;
    const char *preloads;       /* LD_PRELOAD as the user has it */
    const char *driver;         /* what the probe wrote of the driver */
    int probe_status;           /* an enum probe_status, or UNKNOWN if it crashed */
    const struct process *seen; /* the probe, if the shim logged it */
};

static struct diagnosis check_shim(const struct examination *exam) {
    if (!exam->shim)
        return (struct diagnosis){HEALTH_BAD, "libctxsan.so is missing", "install ctxsan again"};
    if (!is_preloadable(exam->shim))
        return (struct diagnosis){
            HEALTH_DOUBTFUL, exam->shim,
            "LD_PRELOAD cannot hold this path; `ctxsan run` works around that"};
    return (struct diagnosis){HEALTH_GOOD, exam->shim, NULL};
}

static const char *first_complaint;

static void keep_complaint(const char *line) {
    first_complaint = first_complaint ? first_complaint : intern(line);
}

static struct diagnosis check_variables(const struct examination *exam) {
    if (first_complaint)
        return (struct diagnosis){HEALTH_BAD, first_complaint, "`ctxsan run --help` lists them"};
    if (exam->options.faults == FAULTS_EXACT)
        return (struct diagnosis){HEALTH_DOUBTFUL,
                                  "CTXSAN_FAULTS=exact has the driver dump core at a GPU fault",
                                  "that changes the program; unset it once the fault is found"};
    return (struct diagnosis){HEALTH_GOOD, "no CTXSAN_ variable is wrong", NULL};
}

static struct diagnosis check_logs(const struct examination *exam) {
    const char *problem = log_folder_problem(exam->options.dir);
    if (problem)
        return (struct diagnosis){HEALTH_BAD, problem, "name another with --dir or CTXSAN_DIR"};
    return (struct diagnosis){HEALTH_GOOD, pool_format("logs go to %s", exam->options.dir), NULL};
}

static const char *number_or_not(int number) {
    return number < 0 ? "unknown" : pool_format("%d", number);
}

static struct diagnosis check_job(const struct examination *exam) {
    struct placement place = launcher_placement();
    struct job job;
    launcher_job(&job);
    const char *text =
        place.launcher
            ? pool_format("%s: rank %s, local rank %s, world size %s%s%s", place.launcher,
                          number_or_not(place.rank), number_or_not(place.local_rank),
                          number_or_not(place.world_size), *job.name ? ", job " : "", job.name)
            : "not started as a rank of a job";
    if (exam->options.devices_local_rank && place.local_rank < 0)
        return (struct diagnosis){
            HEALTH_DOUBTFUL, text,
            "CTXSAN_DEVICES=local-rank holds only where there is a local rank"};
    return (struct diagnosis){place.launcher ? HEALTH_GOOD : HEALTH_SKIPPED, text, NULL};
}

static struct diagnosis check_nvml(const struct examination *exam) {
    (void)exam;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!library)
        return (struct diagnosis){HEALTH_DOUBTFUL, "libnvidia-ml.so.1 was not found",
                                  "`ctxsan status` works, but cannot show a process's real total"};
    dlclose(library);
    return (struct diagnosis){HEALTH_GOOD, "libnvidia-ml.so.1 is there for `ctxsan status`", NULL};
}

static struct diagnosis check_preloads(const struct examination *exam) {
    size_t size;
    const char *system = read_all(open("/etc/ld.so.preload", O_RDONLY | O_CLOEXEC), 1 << 16, &size);
    char *rest = pool_format("%s %s", exam->preloads ? exam->preloads : "", system ? system : "");
    const char *others = "";
    while (rest) {
        const char *library = strsep(&rest, ": \t\n");
        if (*library && strcmp(path_base(library), "libctxsan.so") != 0)
            others = pool_format("%s %s", others, library);
    }
    if (!*others)
        return (struct diagnosis){HEALTH_GOOD, "no other library is preloaded", NULL};
    return (struct diagnosis){HEALTH_DOUBTFUL, pool_format("also preloaded:%s", others),
                              "keep libctxsan.so first in LD_PRELOAD, as `ctxsan run` does"};
}

static struct diagnosis check_driver(const struct examination *exam) {
    if (!exam->shim)
        return (struct diagnosis){HEALTH_SKIPPED, "not tried", NULL};
    if (exam->probe_status == PROBE_NO_DRIVER)
        return (struct diagnosis){HEALTH_BAD, exam->driver,
                                  "install NVIDIA's driver, or add its folder to LD_LIBRARY_PATH"};
    if (exam->probe_status == PROBE_NO_GPU)
        return (struct diagnosis){HEALTH_BAD, exam->driver,
                                  "check nvidia-smi and CUDA_VISIBLE_DEVICES"};
    if (exam->probe_status != PROBE_DONE)
        return (struct diagnosis){HEALTH_BAD, "a small CUDA program crashed under the shim",
                                  "try without the other preloads"};
    return (struct diagnosis){HEALTH_GOOD, exam->driver, NULL};
}

static struct diagnosis check_interception(const struct examination *exam) {
    if (exam->probe_status != PROBE_DONE)
        return (struct diagnosis){HEALTH_SKIPPED, "not tried without a working driver", NULL};
    size_t seen = exam->seen ? exam->seen->contexts.count : 0;
    if (seen != PROBE_CONTEXTS)
        return (struct diagnosis){
            HEALTH_BAD, pool_format("ctxsan saw %zu of %d contexts", seen, PROBE_CONTEXTS),
            "another preloaded library may be taking the calls; try without it"};
    return (struct diagnosis){
        HEALTH_GOOD, "contexts made through dlsym and cuGetProcAddress were both seen", NULL};
}

static struct diagnosis check_cupti(const struct examination *exam) {
    const struct process *process = exam->seen;
    if (!process || !process->contexts.count)
        return (struct diagnosis){HEALTH_SKIPPED, "not tried without a context", NULL};
    const char *missing = context_cupti_missing(process, context_at(process, 0));
    if (missing)
        return (struct diagnosis){
            HEALTH_DOUBTFUL, pool_format("no IDs: %s", missing),
            "reports show the driver's IDs; CTXSAN_CUPTI can name a libcupti.so"};
    return (struct diagnosis){
        HEALTH_GOOD,
        pool_format("version %d, %s%s", process->cupti.version,
                    process->cupti.path ? process->cupti.path : "path unknown",
                    exam->options.cupti_eager || *exam->options.cupti_path
                        ? ""
                        : "; loaded only at an error or a leak"),
        NULL};
}

static struct diagnosis check_program(const struct examination *exam) {
    if (!exam->program)
        return (struct diagnosis){HEALTH_SKIPPED, "none given", NULL};
    const char *path = program_path(exam->program);
    const char *obstacle = path ? program_obstacle(path) : "was not found";
    if (obstacle)
        return (struct diagnosis){HEALTH_BAD, pool_format("%s %s", exam->program, obstacle), NULL};
    return (struct diagnosis){HEALTH_GOOD, pool_format("%s can take a preload", path), NULL};
}

static const struct {
    const char *name;
    struct diagnosis (*check)(const struct examination *exam);
} self_checks[] = {
    {"shim", check_shim},
    {"variables", check_variables},
    {"logs", check_logs},
    {"job", check_job},
    {"preloads", check_preloads},
    {"driver", check_driver},
    {"interception", check_interception},
    {"CUPTI", check_cupti},
    {"NVML", check_nvml},
    {"program", check_program},
};

/* The user's rules and exit codes are for their program, and would upset the probe. */
static void isolate_probe(const struct options *options, const char *folder) {
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (id != OPTION_CUPTI)
            unsetenv(option_table[id].variable);
    if (!options->cupti_off && !*options->cupti_path) /* a healthy probe would never load it */
        setenv(option_table[OPTION_CUPTI].variable, "eager", true);
    setenv(option_table[OPTION_RUN].variable, "doctor", true);
    unsetenv(ROLL_VARIABLE);
    setenv(option_table[OPTION_DIR].variable, folder, true);
    setenv(option_table[OPTION_VERBOSITY].variable, "quiet", true);
}

static void run_probe(struct examination *exam) {
    const char *folder = scratch_folder();
    if (!folder || !preload_shim()) {
        complain("cannot try the shim out%s", folder ? "" : ": there is no temporary folder");
        exam->shim = NULL;
        return;
    }
    isolate_probe(&exam->options, folder);
    char *answer = pool_format("%s/driver", folder);
    struct outcome outcome =
        launch((char *[]){"/proc/self/exe", "doctor", "--probe", answer, NULL});
    if (!outcome.error && WIFEXITED(outcome.wait_status))
        exam->probe_status = WEXITSTATUS(outcome.wait_status);
    size_t size;
    const char *driver = read_all(open(answer, O_RDONLY | O_CLOEXEC), 1 << 16, &size);
    exam->driver = driver ? driver : "the probe left no answer";

    struct request *request = pool_alloc(sizeof *request);
    request_init(request);
    snprintf(request->options.dir, sizeof request->options.dir, "%s", folder);
    const struct report *report = report_load(request);
    exam->seen = report ? report->first : NULL;
}

static bool print_diagnosis(const struct printer *out, const char *name, struct diagnosis found) {
    static const struct {
        const char *label;
        enum style style;
    } looks[] = {[HEALTH_SKIPPED] = {"skipped", STYLE_DIM},
                 [HEALTH_GOOD] = {"ok", STYLE_GOOD},
                 [HEALTH_DOUBTFUL] = {"note", STYLE_WARNING},
                 [HEALTH_BAD] = {"problem", STYLE_ERROR}};
    print_padded(out, looks[found.health].style, looks[found.health].label, 9);
    print_padded(out, STYLE_BOLD, name, 14);
    print_line(out, STYLE_PLAIN, "%s", found.text);
    if (found.advice)
        print_line(out, STYLE_DIM, "%23shelp: %s", "", found.advice);
    fflush(out->file);
    return found.health != HEALTH_BAD;
}

int command_doctor(int count, char **arguments) {
    if (count == 3 && !strcmp(arguments[1], "--probe"))
        return probe_driver(arguments[2]);
    if (count > 1 && (!strcmp(arguments[1], "--help") || !strcmp(arguments[1], "-h")))
        return print_help("doctor");
    if (count > 2 || (count == 2 && *arguments[1] == '-')) {
        complain("doctor takes one program at most, and no flags");
        return STATUS_BAD_INPUT;
    }
    const struct printer out = printer_for(stdout, COLOUR_AUTO);
    struct examination exam = {.program = arguments[1],
                               .shim = shim_path(),
                               .preloads = intern(getenv("LD_PRELOAD")),
                               .probe_status = UNKNOWN};
    options_init(&exam.options);
    options_read(&exam.options, environ, keep_complaint);
    bool healthy = true;
    for (size_t i = 0; i < COUNT_OF(self_checks); i++) {
        /* The probe changes the environment, so it waits for the checks that read it. */
        if (self_checks[i].check == check_driver && exam.shim)
            run_probe(&exam);
        healthy &= print_diagnosis(&out, self_checks[i].name, self_checks[i].check(&exam));
    }
    print_newline(&out);
    print_line(
        &out, STYLE_DIM,
        "Not detectable: a library loaded with RTLD_DEEPBIND or dlmopen bypasses any preload.");
    print_line(&out, healthy ? STYLE_GOOD : STYLE_ERROR, "%s",
               healthy ? "ctxsan works here. Next: ctxsan run -- ./your-program"
                       : "ctxsan will not work here until the problems above are mended.");
    return healthy ? STATUS_CLEAN : STATUS_FINDINGS;
}
