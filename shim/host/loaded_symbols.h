/* Questions about the loaded objects, answered from their own tables. Unlike dlsym, these leave
 * dlerror alone and do not allocate. They take the loader's list lock, so hold none of ours. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The first definition, in load order, of an exported function or variable; objects loaded with
 * RTLD_LOCAL count too. NULL if there is none, or if it is thread-local or an indirect function. */
void *symbol_find(const char *name);

/* Whether some thread is inside dlopen or dlclose, as while a constructor runs; or cannot be told.
 */
bool symbol_loader_is_busy(void);

/* Changes whenever an object is loaded or unloaded. Never 0. */
uint64_t symbol_epoch(void);

/* True if the address lies in the program or in a library that it names as needed, which no
 * dlclose can take away. */
bool symbol_is_permanent(const void *address);
