/* What torchrun, DeepSpeed, MPI and Slurm tell a process of its job. docs/configuration.md lists
 * the variables. Nothing here allocates. */
#pragma once

#include "lib/common/options.h"

/* All from one launcher. What it does not give is -1. */
struct placement {
    const char *launcher; /* NULL if there is none */
    int rank, local_rank, world_size;
};

struct placement launcher_placement(void);

enum {
    TASK_SIZE = 64
};

struct job {
    /* The same on every node, but a later job may get it again. Empty if there is no job. */
    char name[MAX_RUN_NAME + 1];
    /* "RANK@ID", where ID is unique to the process that the launcher started for that rank, and is
     * shared by all that it starts in turn. So one rank with two IDs means two launches. May be
     * empty. */
    char task[TASK_SIZE];
    /* Whether it is a better name for the run than one that an ancestor made up. */
    bool outranks_ancestors;
    /* The value for TASK_VARIABLE: a child may lose its ancestors, and must still agree. */
    char inheritance[MAX_RUN_NAME + TASK_SIZE + 32];
};

void launcher_job(struct job *job);
