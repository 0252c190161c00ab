/* The launches and copies that no wait has proved finished. */
#pragma once

#include "lib/model/model.h"

/* Equal launches from one stack on one stream. */
struct launch_row {
    struct event event; /* of the latest */
    const char *kernel; /* mangled, and valid for good; NULL for a copy or a graph, or if unknown */
    uintptr_t stream;   /* 0 or 1: the context's legacy stream; 2: its thread's own */
    uint32_t context, grid[3], block[3];
    uint64_t count;
};

/* Lock-free and cheap. Fills in up to `most` rows, newest first, for what this call would wait for.
 * Returns how many. `arguments` are the call's. */
unsigned launches_awaited(struct model *model, struct thread *thread, const struct call *call,
                          const uintptr_t *arguments, struct launch_row *rows, unsigned most);

/* Its launches have ended with it. */
void launches_end_context(struct model *model, const struct context *context);
