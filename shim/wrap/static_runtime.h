/* Where copies of the CUDA runtime lie that are linked into other files, as nvcc does by default.
 * Their calls look like that file's own, and a symbol table is too slow to ask. Lock-free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `caller` has asked cuGetProcAddress for `name`. */
void static_runtime_note_lookup(const char *name, uintptr_t caller);

/* May the call that returns to this address be a runtime's? A wrong yes only costs time. */
bool static_runtime_made_call(uintptr_t address);
