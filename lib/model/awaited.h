/* What a call waits for, and which launches those are. All of it is lock-free. */
#pragma once

#include "lib/model/launches.h"

/* For a call that waits or blocks. It has `below` set only if it names an event. */
struct wait wait_of_call(struct launches *launches, struct thread *thread, const struct call *call,
                         const uintptr_t *arguments);

/* Equal launches from one stack on one stream. */
struct launch_row {
    struct event event; /* of the latest; its thread has only a tid */
    const char *kernel; /* mangled, and valid for good; NULL for a copy or a graph, or if unknown */
    uintptr_t stream;   /* 1: the context's legacy stream; 2: its thread's own */
    uint32_t context, grid[3], block[3];
    uint64_t count; /* 0: not known, as only some of them are waited for */
};

/* Fills in up to `most` rows, for what this call would wait for: stream by stream, its own
 * first, and in each the newest first. Returns how many. */
unsigned launches_awaited(struct model *model, struct thread *thread, const struct call *call,
                          const uintptr_t *arguments, struct launch_row *rows, unsigned most);
