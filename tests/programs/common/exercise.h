/* Calls every function that begins, binds or ends a context, however it was found. */
#pragma once

#include <stdbool.h>

/* The index in tools/sim/functions.def of what cuGetProcAddress would give. */
int export_index(const char *name, int version, bool per_thread);
const char *export_symbol(int index);

/* It plants an unbalanced pop, a double destroy and work with no context. */
void exercise(void *(*find)(const char *name, int version, bool per_thread), int version);
