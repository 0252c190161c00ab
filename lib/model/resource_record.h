/* What the model keeps of a stream, an allocation or anything else that a context owns. */
#pragma once

#include "lib/log/event.h"
#include "lib/model/calls.h"
#include "lib/model/stack_entry.h"

enum {
    EVENT_CACHE_SLOTS = 8,
    MAX_DEAD_RESOURCES = 4096
};

struct resource {
    UT_hash_handle hh;
    struct resource *prev, *next, **list; /* its context's, its parent's, or the dead */
    struct resource *children;            /* a module's functions, a graph's nodes */
    uintptr_t handle;
    size_t size;
    uint32_t context; /* 0 for a graph that has no kernel yet */
    uint8_t kind;
    bool dead, from_library;
    int64_t cupti_id;
    struct event made;
};

struct cached_event {
    _Atomic uintptr_t handle; /* 0: free. Whoever changes it from an event's owns the rest */
    const struct call *call;
    stack_entry made, bound;
    uintptr_t context;
};

struct resource_table {
    struct resource *by_handle, *dead;
    unsigned dead_count;
    bool has_library_parts; /* some resource may be from_library */
    struct resource anchor; /* keeps uthash from freeing its table with the last event */
};

struct thread_resources {
    struct cached_event event_cache[EVENT_CACHE_SLOTS];
    uint32_t last_made; /* the stack of its latest allocation or stream */
};
