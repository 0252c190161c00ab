/* What the environment says: the options, the run's name and the ranks. */
#pragma once

#include "lib/model/model.h"

extern struct options settings __attribute__((visibility("hidden")));

/* At start-up, and silently. Fixes the paths and the run's name, for child processes too. */
void settings_read(void);

/* UNKNOWN where no launcher says. */
void settings_ranks(int *rank, int *local_rank);

/* Whether binds may take a site cached at unwind_plain_place, and need no trace. A call under
 * Python never has one there. */
bool settings_are_plain(void);

/* What was wrong with the variables, a line each. */
const char *settings_complaints(void);
