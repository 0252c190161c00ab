/* Function names for stderr, from the symbol table of a module's file. Needs the lock. */
#pragma once

#include "lib/log/stacks.h"

/* False if no symbol covers the frame, or the file is no longer the one that was loaded. */
bool function_name_find(const struct frame *frame, char *name, size_t size);
