/* What exact faults ask of the driver. Unlike all else in the shim, this changes the program: the
 * driver writes a core dump at a fault, and the GPU a marker after each launch. In the guard,
 * without the lock. */
#pragma once

#include "lib/model/launches.h"

/* After cuInit and before the first context. `path` is for the dump, or NULL if there is none. */
void exact_ask_for_dump(const char *path);

/* After a fault: the dump's path, or NULL with the reason in `why_not`. */
const char *exact_find_dump(const char **why_not);

/* Has the GPU say when all that is queued on the stream so far is done. `context` is current. */
bool exact_write_marker(struct progress *progress, struct stream_progress *stream,
                        uint32_t context);
