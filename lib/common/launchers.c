#include "lib/common/launchers.h"

#include "lib/common/environment.h"
#include "lib/common/markers.h"
#include "lib/common/procfs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static int either_number(const char *name, const char *other) {
    int number = environment_number(name);
    return number < 0 && other ? environment_number(other) : number;
}

/* Slurm calls a batch script and an interactive shell task 0, though each runs any number of
 * programs. The first has no step, and salloc's shell has one with a huge number. Steps that are
 * started from a shell inherit its SLURM_PTY_PORT. */
static bool is_slurm_shell(void) {
    return environment_number("SLURM_PROCID") <= 0 &&
           (environment_number("SLURM_STEP_ID") < 0 ||
            (environment_value("SLURM_PTY_PORT") &&
             either_number("SLURM_STEP_NUM_TASKS", "SLURM_NTASKS") <= 1));
}

/* Innermost first: torchrun may run under mpirun, and either under Slurm. */
static const struct launcher {
    const char *name, *rank[2], *local_rank, *world_size[2];
    bool (*is_void)(void);
} launchers[] = {
    {"torch", {"RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, NULL},
    {"open-mpi",
     {"OMPI_COMM_WORLD_RANK"},
     "OMPI_COMM_WORLD_LOCAL_RANK",
     {"OMPI_COMM_WORLD_SIZE"},
     NULL},
    {"pmi", {"PMI_RANK", "PMI_ID"}, "MPI_LOCALRANKID", {"PMI_SIZE"}, NULL},
    {"slurm",
     {"SLURM_PROCID"},
     "SLURM_LOCALID",
     {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
     is_slurm_shell},
};

static bool agrees(int inner, int outer) {
    return inner < 0 || inner == outer;
}

/* A script often copies one of its launcher's variables to RANK or LOCAL_RANK, and srun sets
 * PMI_RANK alone. So a launcher that says little yields to one that says the same and more. */
struct placement launcher_placement(void) {
    struct placement found = {NULL, -1, -1, -1};
    for (const struct launcher *row = launchers; row < launchers + COUNT(launchers); row++) {
        struct placement next = {row->name, either_number(row->rank[0], row->rank[1]),
                                 environment_number(row->local_rank),
                                 either_number(row->world_size[0], row->world_size[1])};
        if ((next.rank < 0 && next.local_rank < 0) || (row->is_void && row->is_void()))
            continue;
        if (!found.launcher ||
            (next.rank >= 0 && next.local_rank >= 0 && agrees(found.rank, next.rank) &&
             agrees(found.local_rank, next.local_rank) &&
             (next.world_size < 0 || agrees(found.world_size, next.world_size))))
            found = next;
        if (found.rank >= 0 && found.local_rank >= 0)
            break;
    }
    return found;
}

/* Each of these names the job if it can, and returns the variable that holds the rank within it. */
#define NAME_JOB(job, ...) snprintf((job)->name, sizeof(job)->name, __VA_ARGS__)

static const char *pmi_rank(void) {
    return environment_value("PMI_RANK") ? "PMI_RANK" : "PMI_ID";
}

static const char *name_after_mpi(struct job *job) {
    static const char *const ids[][2] = {{"PMIX_NAMESPACE", "PMIX_RANK"},
                                         {"OMPI_MCA_ess_base_jobid", "OMPI_COMM_WORLD_RANK"},
                                         {"PMI_JOBID", "PMI_RANK"},
                                         {"PMI_KVSNAME", "PMI_RANK"}};
    for (size_t i = 0; i < COUNT(ids); i++) {
        const char *id = environment_value(ids[i][0]);
        if (id) {
            NAME_JOB(job, "mpi-%s", id);
            return environment_value(ids[i][1]) ? ids[i][1] : "OMPI_COMM_WORLD_RANK";
        }
    }
    return NULL;
}

static const char *name_after_slurm(struct job *job) {
    const char *id = environment_value("SLURM_JOB_ID");
    int step = environment_number("SLURM_STEP_ID");
    int restarts = environment_number("SLURM_RESTART_COUNT"); /* a requeued job keeps its ID */
    if (!id || step < 0 || is_slurm_shell())
        return NULL;
    if (restarts > 0)
        NAME_JOB(job, "slurm-%s.%d-restart%d", id, step, restarts);
    else
        NAME_JOB(job, "slurm-%s.%d", id, step);
    return "SLURM_PROCID";
}

static const char *name_after_torchrun(struct job *job) {
    const char *id = environment_value("TORCHELASTIC_RUN_ID");
    if (!id || !strcmp(id, "none"))
        return NULL;
    NAME_JOB(job, "torchrun-%s", id);
    return "RANK";
}

/* MPICH and Intel MPI hand the whole environment to every node, and so an ancestor's name too. */
static const char *name_after_hydra(struct job *job) {
    const char *id = environment_value("I_MPI_HYDRA_UUID"), *size = environment_value("PMI_SIZE");
    if (environment_number(pmi_rank()) < 0)
        return NULL;
    if (id)
        NAME_JOB(job, "mpi-%s", id);
    else
        NAME_JOB(job, "mpi-of-%s", size ? size : "some");
    job->outranks_ancestors = false;
    return pmi_rank();
}

/* torchrun without --rdzv-id, and DeepSpeed. On several nodes the ranks share no ancestor. */
static const char *name_after_master(struct job *job) {
    const char *address = environment_value("MASTER_ADDR");
    int port = environment_number("MASTER_PORT"), size = environment_number("WORLD_SIZE");
    int here = either_number("LOCAL_WORLD_SIZE", "LOCAL_SIZE");
    if (!address || port < 0 || size < 2 || environment_number("RANK") < 0)
        return NULL;
    NAME_JOB(job, "torch-%s:%d", address, port);
    job->outranks_ancestors = here > 0 && here < size;
    return "RANK";
}

static void find_task(struct job *job, const char *rank_variable) {
    int rank = environment_number(rank_variable);
    struct ancestor first;
    if (rank < 0 || !procfs_first_with(*environment_entry(rank_variable), &first))
        return;
    /* MPICH has no job ID, but each node's proxy is told the port on which mpiexec listens. */
    char text[256];
    if (!strncmp(job->name, "mpi-of-", strlen("mpi-of-")) &&
        procfs_argument(first.parent, "--control-port", text, sizeof text) && strchr(text, ':'))
        NAME_JOB(job, "mpi-port%.16s", strrchr(text, ':') + 1);
    /* Workers that torchrun restarts after a failure belong to the launch that failed. */
    if (environment_number("TORCHELASTIC_RESTART_COUNT") > 0)
        return;
    procfs_boot_id(text);
    snprintf(job->task, sizeof job->task, "%d@%.8s-%d-%llu", rank, text, (int)first.pid,
             first.start);
}

/* The inheritance is "HASH TASK NAME", with the hash of the name that the variables alone give. */
void launcher_job(struct job *job) {
    static const char *(*const namers[])(struct job * job) = {
        name_after_mpi, name_after_slurm, name_after_torchrun, name_after_hydra, name_after_master};
    *job = (struct job){.outranks_ancestors = true};
    const char *rank_variable = NULL;
    for (size_t i = 0; i < COUNT(namers) && !rank_variable; i++)
        rank_variable = namers[i](job);
    if (!rank_variable)
        return;

    size_t length = (size_t)sprintf(job->inheritance, "%016" PRIx64 " ", run_hash(job->name));
    const char *inherited = environment_value(TASK_VARIABLE), *name;
    if (inherited && !strncmp(inherited, job->inheritance, length) &&
        (name = strchr(inherited + length, ' '))) {
        snprintf(job->task, sizeof job->task, "%.*s", (int)(name - inherited - length),
                 inherited + length);
        NAME_JOB(job, "%s", name + 1);
    } else {
        find_task(job, rank_variable);
    }
    snprintf(job->inheritance + length, sizeof job->inheritance - length, "%s %s", job->task,
             job->name);
}
