/* The loaded ELF objects that frames lie in. These walk the loader's list: hold no lock. */
#pragma once

#include "lib/log/stacks.h"

/* Fills in the frame of each return address, or leaves it NULL without memory. `interpreter` is
 * an address in CPython's code, or NULL. Returns the index of the first frame in CPython, or
 * `count`. */
unsigned objects_to_frames(void *const *addresses, unsigned count, const struct frame **frames,
                           const void *interpreter);

/* How many loaded objects have a file name that starts so; `path` gets the last one's. */
unsigned objects_count_named(const char *prefix, char *path, size_t size);

/* The GNU build ID among ELF notes, as hex; false if there is none. */
bool objects_build_id(const char *notes, size_t size, size_t alignment,
                      char hex[2 * MAX_BUILD_ID + 1]);
