/* Reading the environment before main. bash replaces getenv with its own, which does not work that
 * early. */
#pragma once

/* What ctxsan's processes tell each other. These are not options, and draw no complaint. */
#define INTERNAL_PREFIX "CTXSAN_INTERNAL_"
#define ROLL_VARIABLE INTERNAL_PREFIX "ROLL"   /* see markers.h */
#define TASK_VARIABLE INTERNAL_PREFIX "TASK"   /* see launchers.h */
#define TITLE_VARIABLE INTERNAL_PREFIX "TITLE" /* the command that began the run */

/* Open MPI and DeepSpeed hand other nodes only the variables with certain prefixes. `ctxsan run`
 * sets a copy of each option under each of these, for a process that CTXSAN_RUN does not reach. */
#define FORWARDED_PREFIXES "OMPI_", "PYTHON_"

/* The slot of `environ` that holds NAME=..., or NULL. */
char **environment_entry(const char *name);

/* NULL if it is unset or empty. */
const char *environment_value(const char *name);

/* -1 unless it is a whole number below 2^30. */
int environment_number(const char *name);
