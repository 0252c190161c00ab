/* What the environment says: the options, the run's name and the ranks. */
#pragma once

#include "lib/model/model.h"

extern struct options settings __attribute__((visibility("hidden")));

/* At start-up, and silently. Fixes the paths and the run's name, for child processes too. */
void settings_read(void);

/* These speak to the user, so they wait for the first CUDA call. They need the lock. */
void settings_complain(void);
void settings_load_suppressions(struct model *model);

/* UNKNOWN where no launcher says. */
void settings_ranks(int *rank, int *local_rank);
