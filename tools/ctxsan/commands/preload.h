/* Getting the shim into a program. */
#pragma once

#include <stdbool.h>

/* ../lib/libctxsan.so from this executable's real path. Complains and returns NULL without it. */
const char *shim_path(void);

/* The loader splits LD_PRELOAD at spaces and colons, and expands what follows a dollar. */
bool is_preloadable(const char *path);

/* Sets this process's environment for its children. Complains and returns false if it cannot. */
bool preload_shim(void);

/* The file that `name` runs, by PATH, or NULL. */
const char *program_path(const char *name);

/* Why the shim cannot get into that file or see its calls, or NULL. */
const char *program_obstacle(const char *path);
