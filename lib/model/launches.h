/* The launches and copies that no wait has proved finished.
 *
 * Each thread has a record for each kernel that it launches from one stack on one stream. A launch
 * only stamps and counts its record, so the history grows with a program's variety, not with its
 * length, and the launch takes no lock. Others read the records as they change. */
#pragma once

#include "lib/model/progress.h"

enum {
    MAX_LAUNCH_RECORDS = 8192,
    LAUNCH_INDEX_SLOTS = 4 * MAX_LAUNCH_RECORDS,
    MAX_ARGUMENT_BYTES = 4096
};

#define STAMP_IN_CALL UINT64_MAX

/* Where a kernel's parameters lie. */
struct parameter_layout {
    uint16_t count, size;
    struct {
        uint16_t offset, size;
    } parameters[];
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a launch writes only the first lines
struct launch_record {
    _Alignas(64) _Atomic uint64_t key; /* of all that its launches have in common */
    _Atomic uint64_t stamp, first_stamp, order, first_order, count;
    _Atomic uint64_t dimensions[3]; /* of the latest: the grid's above the block's */
    _Atomic uint32_t label, first_label;
    _Atomic bool varied;              /* in its dimensions */
    const struct launch_record *next; /* that came after it last time, to be fetched ahead */

    /* Set under the lock. */
    struct stream_progress *_Atomic stream;
    const char *_Atomic kernel; /* NULL for a copy or a graph, or if the driver did not say */
    const char *_Atomic call;
    _Atomic uint32_t stack; /* 0 if stacks were scarce */
    _Atomic int tid;
    struct thread_info who;
    struct known_stack *known; /* while the thread's cache still has `known_serial` */
    uint64_t known_serial, salt;
    uint32_t backward; /* the stack of the backward() that it may run for */
    uintptr_t exec;    /* for a graph */
    _Atomic bool reused;
    bool is_kernel;
    const struct parameter_layout *layout; /* NULL until arguments need reading */
    uintptr_t dead_pointer, live_pointer;  /* the latest arguments that looked dead */
    uint64_t dead_pointer_at;
    /* For exact faults, where each launch has a record of its own. */
    void *arguments;
    size_t argument_size;
    bool marked; /* the GPU will say when it is done */
};

struct launch_history {
    uint64_t salt, owner, order;
    struct launch_record *last;
    unsigned used, hand;
    uint16_t index[LAUNCH_INDEX_SLOTS];
    struct launch_record records[MAX_LAUNCH_RECORDS];
};

/* The markers of a context and of its green contexts. The memory stays pinned for as long as its
 * owner lives, so it is never unmapped: the next owner gets it. */
struct marker_block {
    struct marker_block *next;
    uint32_t owner;
    uint32_t *words;
    uintptr_t on_device; /* 0 until it is pinned */
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the clock has its own cache line
struct launches {
    _Atomic uint64_t unloads; /* after one, a function's handle may be another kernel's */
    _Atomic uint32_t backward;
    uint64_t backward_thread; /* its serial; UINT64_MAX once there have been two */
    bool blocking;            /* CUDA_LAUNCH_BLOCKING */
    struct kept_bytes *kept;
    size_t kept_size;
    struct recent_frees *frees;
    struct {
        struct marker_block *blocks;
        int64_t seen_at;
        bool spoilt; /* the GPU may have run on past a fault */
        bool exact;  /* when last seen, they stood where the fault, if any, left them */
    } markers;
    struct {
        bool reported, context_ended;
        uint32_t finding;
        uint64_t at;
    } killed;
    struct progress progress;
};

/* One launch, as the program asked for it. */
struct launch {
    uintptr_t function; /* a kernel, a graph exec, or for a copy the call */
    uint64_t dimensions[3];
    void **parameters, **extra;
    bool is_kernel, is_graph;
};

/* These are lock-free, and for the history's own thread. */

static inline uint64_t launch_salt(const struct launches *launches, const struct thread *thread) {
    return thread->contexts.serial << 32 ^ RELAXED_LOAD(launches->unloads);
}

static inline uint16_t *launch_ways(struct launch_history *history, uint64_t key) {
    return &history->index[(key >> 40) % (LAUNCH_INDEX_SLOTS / 2) * 2];
}

/* `hint` is a record's number, which is tried first and then brought up to date. */
static inline struct launch_record *launch_find(struct launch_history *history, uint64_t key,
                                                uint16_t *hint) {
    if (LIKELY(RELAXED_LOAD(history->records[*hint].key) == key))
        return &history->records[*hint];
    const uint16_t *ways = launch_ways(history, key);
    *hint = ways[RELAXED_LOAD(history->records[ways[0]].key) != key];
    return RELAXED_LOAD(history->records[*hint].key) == key ? &history->records[*hint] : NULL;
}

void launch_become_pending(struct launch_record *record, uint64_t proved, uint64_t now,
                           uint64_t order, uint32_t label);

/* Before the driver's call, since the fault may be noticed before it returns. Gives the stamp that
 * launch_refused needs. */
static inline uint64_t launch_begin(struct launches *launches, struct thread *thread,
                                    struct launch_record *record, const struct launch *launch) {
    struct launch_history *history = thread->launches;
    uint64_t stamp = RELAXED_LOAD(record->stamp), count = RELAXED_LOAD(record->count);
    uint64_t proved = progress_proved(RELAXED_LOAD(record->stream)), order = ++history->order;
    uint32_t label = RELAXED_LOAD(thread->label);
    if (stamp < proved || !count) {
        count = 0;
        launch_become_pending(record, proved, RELAXED_LOAD(launches->progress.clock), order, label);
    }
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        if (LIKELY(RELAXED_LOAD(record->dimensions[i]) == launch->dimensions[i]))
            continue;
        RELAXED_STORE(record->dimensions[i], launch->dimensions[i]);
        RELAXED_STORE(record->varied, count != 0);
    }
    RELAXED_STORE(record->label, label);
    RELAXED_STORE(record->order, order);
    RELAXED_STORE(record->count, count + 1);
    RELAXED_STORE(record->stamp, STAMP_IN_CALL);
    if (history->last && history->last != record) {
        history->last->next = record;
        __builtin_prefetch(record->next);
        __builtin_prefetch((const void *)((uintptr_t)record->next + 64));
    }
    history->last = record;
    return stamp;
}

void launch_refused(struct launch_record *record, uint64_t stamp);

static inline void launch_accepted(struct launches *launches, struct launch_record *record) {
    uint64_t now = RELAXED_LOAD(launches->progress.clock);
    RELAXED_STORE(record->stamp, now);
    RELAXED_STORE(RELAXED_LOAD(record->stream)->latest, now);
}

/* Lock-free, for any thread. */
static inline bool launch_is_pending(const struct launch_record *record) {
    const struct stream_progress *stream = RELAXED_LOAD(record->stream);
    return stream && RELAXED_LOAD(record->count) &&
           RELAXED_LOAD(record->stamp) >= progress_proved(stream);
}

static inline bool launch_thread_is_autograd(const struct thread_info *who) {
    return !strncmp(who->name, "pt_autograd", strlen("pt_autograd"));
}

/* The rest need the lock, and give NULL without memory. */

struct launches *launches_of(struct model *model);

/* The caller fills in what is set under the lock, but for the stream and the thread. */
struct launch_record *launch_add(struct launches *launches, struct thread *thread, uint64_t key,
                                 struct stream_progress *stream);

/* The latest launch of one of this thread's records. */
struct event launch_event(struct model *model, const struct thread *thread,
                          const struct launch_record *record);

/* A copy that lasts, shared by equal ones. */
const void *launches_keep(struct launches *launches, const void *bytes, size_t size);

void launches_end_context(struct model *model, const struct context *context);
void launches_keep_labels(struct model *model);
