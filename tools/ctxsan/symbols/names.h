/* Functions' names as people read them. Results are in the pool. */
#pragma once

#include <stddef.h>

/* Demangles. Parameters, symbol versions and the compiler's suffixes for clones are left out. */
const char *readable_name(const char *symbol);

/* Leaves out namespaces and then template arguments, the deepest first, until a demangled name
 * fits in `width` bytes or has none left. */
const char *short_name(const char *name, size_t width);

/* The last part of a demangled name, without its template arguments: "open" for "a::B<0>::open". */
const char *bare_name(const char *name);

/* `text` with each mangled name in it made readable and short. NULL stays NULL. */
const char *readable_text(const char *text);

enum {
    NAME_WIDTH = 80,
    MAX_NAME_WIDTH = 200 /* a short name is cut here, whatever it holds */
};
