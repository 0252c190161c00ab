/* The latest frees of device memory, kept for exact faults: a kernel's argument may point into one.
 * All of it needs the lock. */
#pragma once

#include "lib/model/launches.h"

struct recent_free {
    uintptr_t address;
    size_t size;
    uint64_t reused_at; /* by the clock of the streams; 0 while nothing else lies there */
    struct event event;
};

void recent_frees_add(struct launches *launches, uintptr_t address, size_t size,
                      const struct event *event);
void recent_frees_reuse(struct launches *launches, uintptr_t address, size_t size);

/* The latest free that `pointer` lies in, unless its memory was in use again by `stamp`. */
const struct recent_free *recent_frees_find(const struct launches *launches, uintptr_t pointer,
                                            uint64_t stamp);
