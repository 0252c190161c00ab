/* Who owns what, in one process.
 *
 *   model ── threads ──► thread: slots[] (its shadow stack), caches ──┐ by ID, in one word
 *     │                                                                ▼
 *     ├───── by_id, by_handle ───────────────────────────────────► context ◄── green's primary
 *     │                                                             ▲   │
 *     ├───── devices[]: newest primary, its references ────── ───────┘   ▼
 *     └───── resources, by handle ─────────────────────────────────► resource ──► its children
 *
 * Everything needs the caller's one lock, except what is marked lock-free. A thread's slots are
 * written only by that thread and without the lock; others read them an entry at a time. Whatever
 * makes a cached answer wrong (a context or a handle ending) advances the epoch.
 *
 * Ended contexts and their resources stay, oldest first out, so that a later use can be explained.
 */
#pragma once

#include "lib/common/options.h"
#include "lib/log/log.h"
#include "lib/model/context_record.h"
#include "lib/model/thread_record.h"

#include <stdatomic.h>

#define RELAXED_LOAD(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define RELAXED_STORE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

enum {
    MAYBE_DEAD_SLOTS = 1 << 16
};

enum follower {
#define FOLLOWER(name, flags) FOLLOWER_##name,
#include "lib/model/followers.def"
#undef FOLLOWER
    FOLLOWER_COUNT
};

/* What the model needs of the process around it. All are called under the lock. */
struct model_host {
    /* Refreshes the thread's name. False if it is gone without our having seen it end. */
    bool (*look_at_thread)(struct thread_info *who);
    bool (*function_name)(const struct frame *frame, char *name, size_t size);
    struct thread *(*this_thread)(void); /* NULL if it has no record */
    void (*on_error)(void);
    int64_t (*now)(void);
};

/* The latest failed call, which the log may be behind on. */
struct failure_history {
    struct event event;
    int result;
    uint32_t finding;
    bool logged;
    unsigned records; /* written lately */
    int64_t counted_at;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by how often they are read
struct model {
    /* Read on hot paths and seldom written, so on a cache line of their own. */
    _Alignas(64) _Atomic uint64_t epoch;
    _Atomic unsigned idle_contexts; /* alive, with no kernel or copy yet */
    _Atomic unsigned dead_allocations;
    _Atomic unsigned followed; /* all of `follows` */
    _Atomic bool shut_down;
    _Atomic bool any_dead; /* until then, spares a call the cache misses in `maybe_dead` */
    bool inherited;        /* a forked child of a process that had initialised CUDA */
    struct thread *_Atomic threads;
    _Atomic unsigned follows[FOLLOWER_COUNT];

    _Alignas(64) const struct options *options;
    struct model_host host;
    struct stacks *stacks;
    struct log log;
    struct thread *free_threads;
    struct context_table contexts;
    struct resource_table resources;
    struct event init, fork;
    struct findings *findings;
    struct failure_history failures;

    /* Each is made by its own file when first needed. */
    struct launches *_Atomic launches;
    struct graphs *graphs;
    struct captures *captures;
    struct ipc *ipc;
    struct callbacks *callbacks;
    struct configured *configured;
    struct holdings *holdings;
    struct status *status;

    uint64_t found[SEVERITY_COUNT], suppressed, printed;
    uint64_t stories; /* of errors and warnings that are not suppressed */
    struct suppression *suppressions;
    size_t suppression_count;
    const char *cupti_name;
    int local_rank, device_count, driver_version;
    bool go;
    bool used_after_fork; /* from then on, probes are symptoms too */
    struct device devices[MAX_DEVICES];

    /* How many dead handles hash to each slot: zero clears a handle without the lock. */
    _Atomic uint8_t maybe_dead[MAYBE_DEAD_SLOTS];
};

/* `model` must be zeroed; `stacks` may come from a parent process. */
void model_init(struct model *model, const struct options *options, struct stacks *stacks,
                const struct model_host *host, const struct log_sink *sink, char *log_buffer);
void model_advance(struct model *model); /* lock-free */

/* From now on the follower also sees the calls that have any of these flags, which slows them. */
void model_follow(struct model *model, enum follower follower, unsigned flags);

void model_out_of_memory(struct model *model);
struct device *model_device(struct model *model, int ordinal); /* NULL out of range */
struct stack *model_stack(const struct model *model, const struct event *event);
const struct library *model_library(const struct model *model, const struct event *event);
bool model_is_exiting(const struct model *model, const struct event *event);
const char *library_name(const struct library *library);

/* For a set of libraries that may hold too many. One that is not known stands for all. */
static inline uint64_t library_bit(const struct library *library) {
    return library ? 1ULL << library->id % 64 : UINT64_MAX;
}

/* Counts a dead handle in (+1) or out (-1). */
void model_count_dead(struct model *model, uintptr_t handle, int change);

static inline size_t maybe_dead_slot(uintptr_t handle) {
    return hash_handle(handle) >> 48;
}

/* Lock-free. */
static inline bool model_maybe_dead(struct model *model, uintptr_t handle) {
    return RELAXED_LOAD(model->any_dead) &&
           RELAXED_LOAD(model->maybe_dead[maybe_dead_slot(handle)]);
}

#define FOR_EACH_THREAD(model, each) \
    for (struct thread * (each) = (model)->threads; (each); (each) = (each)->next)
