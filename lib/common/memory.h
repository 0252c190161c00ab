/* The model's memory, mapped apart from the program's heap. A program that uses a dead context
 * reads and writes freed heap blocks: they must not be ours, and taking them would change what the
 * driver answers. The caller serialises these calls; they leave errno alone. */
#pragma once

#include <stddef.h>

/* Zeroed and aligned to a cache line; NULL when there is no memory. */
void *memory_get(size_t size);
void memory_put(void *block, size_t size);

/* In a forked child, whose free lists another thread may have been changing. Blocks stay valid. */
void memory_abandon(void);
