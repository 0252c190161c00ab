/* What the process was started with: the options, the run's name, its job and its command line. */
#pragma once

#include "lib/common/launchers.h"
#include "lib/model/model.h"

extern struct options settings __attribute__((visibility("hidden")));

/* Kept from start-up, since a program may change its environment and rewrite its arguments. */
struct startup {
    struct job job;
    char roll[PATH_MAX];    /* see markers.h; empty if there is none */
    char command[PATH_MAX]; /* each word ends with a NUL */
    size_t command_length;
    char title[256]; /* the command that began the run; empty if that is this one */
};

extern struct startup startup __attribute__((visibility("hidden")));

/* At start-up, and silently. Fixes the paths and the run's name, for child processes too. */
void settings_read(void);

/* Whether binds may take a site cached at unwind_plain_place, and need no trace. A call under
 * Python never has one there. */
bool settings_are_plain(void);

/* What was wrong with the variables, a line each. */
const char *settings_complaints(void);
