/* The table of entry points. */
#pragma once

#include "lib/model/calls.h"

enum entry {
#define ENTRY(symbol, ...) ENTRY_##symbol,
#define CUSTOM(symbol, ...) ENTRY_##symbol,
#include "shim/driver/entry_points.def"
#undef ENTRY
#undef CUSTOM
    ENTRY_COUNT
};

extern const struct call entries[ENTRY_COUNT] __attribute__((visibility("hidden")));

/* The first entry whose symbol is not below `name`; the revisions of a function follow it. */
enum entry entry_by_name(const char *name);

/* Defines the exported function `symbol`, under a C name that no header's macro can touch. */
#define WRAPPER(symbol, parameters)                                                       \
    __attribute__((visibility("default"))) int wrap_##symbol parameters __asm__(#symbol); \
    int wrap_##symbol parameters
