/* What a thread keeps for `ctxsan status`, and for an allocation that failed. */
#pragma once

#include "lib/common/likely.h"
#include "lib/common/status_file.h"

enum {
    TEXT_CACHE_SLOTS = 32,
    POOL_ROUTES = 8,
    MAX_NEIGHBOURS = 4
};

/* Which pool served this stream when last asked. */
struct pool_route {
    uint64_t key, epoch;
    struct pool *pool;
};

/* Another process under ctxsan that has memory on the same GPU. */
struct neighbour {
    int64_t bytes, library_bytes;
    int pid, rank;
    bool other_run;
    char library[48]; /* its largest holder */
};

/* What could be learnt about error 2. A negative amount is not known. */
struct shortage {
    int place;
    int64_t asked, free, total;
    int64_t neighbours_bytes, neighbours_seen_at;
    unsigned neighbour_count;                    /* all of them */
    struct neighbour neighbours[MAX_NEIGHBOURS]; /* the largest, in order */
};

struct thread_status {
    struct status_thread *published; /* NULL without a status file */
    uint32_t launches;
    struct loans *loans;
    struct pool_route routes[POOL_ROUTES];
    struct cached_text {
        const char *text;
        uint32_t offset;
    } texts[TEXT_CACHE_SLOTS];
    struct shortage shortage;
};

/* These three are for the hot paths of the thread itself. `top` is its stack's top entry. */
static inline void status_show_current(struct thread_status *status, uint64_t top) {
    if (LIKELY(status->published))
        atomic_store_explicit(&status->published->current, top, memory_order_relaxed);
}

/* A launch waits when the driver's queue is full. A reader that finds the same word twice knows. */
static inline void status_enter_launch(struct thread_status *status, uint32_t stack) {
    if (LIKELY(status->published))
        atomic_store_explicit(&status->published->launching,
                              (uint64_t)++status->launches << 32 | stack, memory_order_relaxed);
}

static inline void status_leave_launch(struct thread_status *status) {
    if (LIKELY(status->published))
        atomic_store_explicit(&status->published->launching, 0, memory_order_relaxed);
}
