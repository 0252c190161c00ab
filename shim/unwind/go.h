/* Go programs: cgo runs C on a stack of its own, where the unwinder stops short of the caller. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether this process has Go's runtime. Walks the loader's list. */
bool go_find(void);

/* Adds the goroutine's return addresses to an unwound stack, and returns the new count. */
unsigned go_extend(void **addresses, unsigned count, unsigned most, uintptr_t frame_pointer);
