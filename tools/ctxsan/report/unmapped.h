/* The host memory that the end of a context took from a process. */
#pragma once

#include "tools/ctxsan/report/report.h"

struct unmapped_memory {
    const char *kind; /* "pinned" or "managed" */
    uint64_t address;
    int64_t size;
    struct event made;
};

struct unmapped {
    const struct unmapped *earlier;
    struct event ended;
    const char *how;
    struct context *context; /* or NULL */
    int64_t count;
    ARRAY(struct unmapped_memory) memory; /* a few of them */
};
