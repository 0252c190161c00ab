#include "shim/host/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define OWN_NAME "auto-" /* marks a run's name as ours, which a launcher's job ID outranks */
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    FIRST_SPECIAL_SLURM_STEP = 1 << 30 /* batch and interactive steps, which run many programs */
};

struct options settings;

/* bash replaces getenv and setenv with its own, which do not work before its main. */
static char **entry_of(const char *name) {
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
            return entry;
    return NULL;
}

static const char *value_of(const char *name) {
    char **entry = entry_of(name);
    const char *value = entry ? *entry + strlen(name) + 1 : "";
    return *value ? value : NULL;
}

static int number_of(const char *name) {
    const char *value = value_of(name);
    char *end;
    long long number = value ? strtoll(value, &end, 10) : UNKNOWN;
    return value && !*end && number >= 0 && number < FIRST_SPECIAL_SLURM_STEP ? (int)number
                                                                              : UNKNOWN;
}

static void export(enum option_id option, const char *value) {
    const char *name = option_table[option].variable, *old = value_of(name);
    if (!*value || (old && !strcmp(old, value)))
        return;
    size_t count = 0, length = strlen(name) + strlen(value) + 2;
    while (environ && environ[count])
        count++;
    char **copy = mmap(NULL, (count + 2) * sizeof *copy + length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return;
    char **present = entry_of(name), *entry = (char *)(copy + count + 2);
    snprintf(entry, length, "%s=%s", name, value);
    if (present) {
        *present = entry;
        return;
    }
    for (size_t i = 0; i < count; i++)
        copy[i] = environ[i];
    copy[count] = entry;
    environ = copy;
}

static void fix_path(enum option_id option, char path[PATH_MAX]) {
    static char whole[PATH_MAX];
    if (*path && *path != '/' && getcwd(whole, sizeof whole)) {
        struct text text = {.data = whole, .length = strlen(whole), .capacity = sizeof whole};
        text_format(&text, "%s%s", text.length > 1 ? "/" : "", path);
        if (!text.full)
            memcpy(path, whole, text.length + 1);
    }
    export(option, path);
}

static bool name_after_job(char *name, size_t size) {
    static const char *const mpi[] = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_JOBID",
                                      "PMI_KVSNAME"};
    const char *slurm = value_of("SLURM_JOB_ID"), *torch = value_of("TORCHELASTIC_RUN_ID");
    int step = number_of("SLURM_STEP_ID");
    for (size_t i = 0; i < COUNT(mpi); i++)
        if (value_of(mpi[i]))
            return snprintf(name, size, "mpi-%s", value_of(mpi[i]));
    if (slurm && step != UNKNOWN)
        return snprintf(name, size, "slurm-%s.%d", slurm, step);
    if (torch && strcmp(torch, "none") != 0)
        return snprintf(name, size, "torchrun-%s", torch);
    return false;
}

static void name_run(void) {
    char *run = settings.run;
    bool given = *run && strncmp(run, OWN_NAME, strlen(OWN_NAME)) != 0;
    if (!given && !name_after_job(run, sizeof settings.run) && !*run) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(run, sizeof settings.run, OWN_NAME "%lld.%06ld-%d", (long long)now.tv_sec,
                 now.tv_nsec / 1000, (int)getpid());
    }
    export(OPTION_RUN, run);
}

/* Kept from start-up, a line each, since the program and `export` both change the environment. */
static char complaints[16 * OPTION_COMPLAINT_SIZE];

static void keep_complaint(const char *line) {
    size_t used = strlen(complaints);
    if (sizeof complaints - used > OPTION_COMPLAINT_SIZE)
        snprintf(complaints + used, sizeof complaints - used, "%s\n", line);
}

void settings_read(void) {
    options_init(&settings);
    options_read(&settings, environ, keep_complaint);
    fix_path(OPTION_DIR, settings.dir);
    fix_path(OPTION_SUPPRESSIONS, settings.suppressions);
    if (strchr(settings.cupti_path, '/'))
        fix_path(OPTION_CUPTI, settings.cupti_path);
    name_run();
}

void settings_ranks(int *rank, int *local_rank) {
    /* Innermost launcher first: torchrun may run under mpirun, and either under Slurm. */
    static const char *const names[][2] = {
        {"RANK", "LOCAL_RANK"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"},
        {"PMI_RANK", "MPI_LOCALRANKID"},
        {"SLURM_PROCID", "SLURM_LOCALID"},
    };
    *rank = *local_rank = UNKNOWN;
    for (size_t i = 0; i < COUNT(names); i++) {
        *rank = *rank == UNKNOWN ? number_of(names[i][0]) : *rank;
        *local_rank = *local_rank == UNKNOWN ? number_of(names[i][1]) : *local_rank;
    }
}

bool settings_are_plain(void) {
    return !settings.trace && !settings.all_stacks;
}

const char *settings_complaints(void) {
    return complaints;
}
