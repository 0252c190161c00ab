/* The light core dump of exact faults. Asking for it changes the program: at a fault the GPU stands
 * still while the driver writes the file, and then runs on for up to half a second, in which waits
 * succeed. Only then does the driver give the error. */
#pragma once

#include <stdbool.h>

/* In the guard, without the lock, after cuInit and before the first context. `path` is for the
 * dump, or NULL if there is no place. */
void core_dump_ask(const char *path);

enum dump_state {
    DUMP_OFF,
    DUMP_UNKNOWN, /* the program's own settings name a file that we cannot foresee */
    DUMP_NOT_YET,
    DUMP_WRITTEN
};

/* One system call. It may change errno. */
enum dump_state core_dump_state(void);

/* The file as a finding names it, or NULL with the reason in `why_not`. */
const char *core_dump_name(const char **why_not);
