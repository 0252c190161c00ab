/* What the model keeps of a stream, an allocation or anything else that a context owns. */
#pragma once

#include "lib/log/event.h"
#include "lib/model/calls.h"
#include "lib/model/stack_entry.h"

enum {
    EVENT_CACHE_SLOTS = 1024,
    MAX_DEAD_RESOURCES = 4096, /* or twice as many as one context has had, if that is more */
    CHECKED_HANDLES = 1024,
    MAX_LOGGED_LOSSES = 256,
    WATCHED_PAGES = 1 << 15,
    ADDRESS_FILTER_SLOTS = 1 << 16
};

struct resource {
    UT_hash_handle hh;
    struct resource *prev, *next, **list; /* its context's, its parent's, or the dead */
    struct resource *children; /* a module's functions, a graph's nodes, a library's kernels */
    uintptr_t handle;
    size_t size;
    uint32_t context; /* 0 for a library, a kernel, or a graph that has no kernel yet */
    uint8_t kind;
    bool dead;
    bool unseen;   /* a function that no call handed out: cuFFT gets its own by a private way */
    bool global;   /* memory that is a variable of a module, not an allocation */
    uint64_t name; /* a hash of a function's, kernel's or global's; a library's serial; or 0 */
    int64_t cupti_id;
    struct event made;

    /* What a context got from a CUlibrary ends with either of them. */
    struct resource *library, *parts, *prev_part, *next_part;

    union {
        uint64_t key; /* of a texture or surface object */
        struct {      /* of memory: the addresses that still are its own, and its place by them */
            uintptr_t start, end;
            struct resource *lower, *higher;
        };
    };
};

struct cached_event {
    const char *call;
    stack_entry made, bound;
    struct thread_info who;
    uint32_t label;
    uintptr_t context;
};

struct event_cache {
    /* 0: free. Whoever changes one to EVENT_CLAIMED owns the event beside it. */
    _Atomic uintptr_t handles[EVENT_CACHE_SLOTS];
    struct cached_event events[EVENT_CACHE_SLOTS];
};

struct resource_table {
    struct resource *by_handle, *by_number, *by_address, *dead;
    unsigned dead_count;           /* of those by handle */
    _Atomic unsigned dead_numbers; /* and of those by number */
    unsigned most_dead;            /* that one context has left */
    /* It keeps uthash from freeing its table with the last event, and stands for every library
     * that we did not see loaded. */
    struct resource anchor;
    struct resource dead_unseen; /* its parts are the unseen functions that have died */
    struct event_cache event_cache;
    uint64_t libraries_loaded;
    uint64_t logged_losses[MAX_LOGGED_LOSSES]; /* of host memory, by their stacks */
    struct victim *victims;
    _Atomic uint64_t victim_libraries; /* a bit for the ID of each, folded */

    /* Filters, read without the lock: how many live allocations hash to a slot, and how many dead
     * ones touch a stretch of addresses. */
    _Atomic uintptr_t dead_from, dead_to;
    _Atomic uint16_t live_addresses[ADDRESS_FILTER_SLOTS], dead_addresses[ADDRESS_FILTER_SLOTS];
    _Atomic uint8_t watched[WATCHED_PAGES / 8]; /* a bit for each page with a variable, folded */
};

struct thread_resources {
    struct event_cache *event_cache; /* the model's, once the thread has made or freed an event */
    struct cached_event removed;     /* the event that it is destroying */
    uintptr_t checked[CHECKED_HANDLES]; /* what it has found out about handles: lib/track/uses.h */
};
