/* Who owns what, in one process.
 *
 *   model ── threads ──► thread: slots[] (its shadow stack), caches ──┐ by ID, in one word
 *     │                                                                ▼
 *     ├───── by_id, by_handle ───────────────────────────────────► context ◄── green's primary
 *     │                                                             ▲   │
 *     ├───── devices[]: newest primary, ledger of references ───────┘   ▼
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
#include "lib/model/calls.h"
#include "lib/model/site_cache.h"

#include <stdatomic.h>

#define RELAXED_LOAD(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define RELAXED_STORE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

enum {
    MAX_SLOTS = 64,
    CHECKED_SLOTS = 64,
    EVENT_CACHE_SLOTS = 8,
    MAYBE_DEAD_SLOTS = 1 << 16,
    MAX_DEAD_CONTEXTS = 1024,
    MAX_DEAD_RESOURCES = 4096,
    UNKNOWN = -1
};

/* What the driver and CUPTI call a context. Numbers are UNKNOWN until they are learnt. */
struct identity {
    int64_t driver_id, cupti_context, cupti_device;
    int sm_count, auto_boost;
    const char *cupti_missing;
};

enum context_state {
    CONTEXT_ALIVE,
    CONTEXT_ENDING, /* inside the driver call that ends it, where libraries still clean up */
    CONTEXT_ENDED
};

struct context {
    UT_hash_handle by_id, by_handle;
    struct context *prev, *next; /* among the dead */
    uint32_t id;
    uintptr_t handle;       /* 0 for a primary that only a green context has activated */
    uintptr_t green_handle; /* what cuGreenCtxCreate gave */
    enum context_kind kind;
    enum context_state state;
    int device;
    bool adopted, logged, worked;
    bool retained;     /* primary: by the program, not only by a green context */
    bool converted;    /* green: cuCtxFromGreenCtx has seen it */
    bool watched;      /* green: more than one thread has bound it */
    int first_binder;  /* green: a tid */
    uint32_t primary;  /* green */
    unsigned attached; /* cuCtxAttach calls not yet detached */
    unsigned binds_logged;
    uint16_t bind_stacks[32];
    struct identity identity;
    struct event created, ended;
    int64_t create_cost, end_cost, worked_at;
    struct resource *resources;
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

/* The references that one stack took on one thread. */
struct reference {
    struct reference *prev, *next;
    uint32_t id;
    const struct library *holder;
    struct event taken;
    uint64_t count, logged_count, times_taken;
    bool before_reset; /* taken before the last reset or end */
};

struct device {
    struct context *primary; /* the newest generation, ended or not */
    struct reference *references;
    unsigned reference_records;
    int64_t count;    /* the driver's own, as far as we have seen; green contexts included */
    unsigned pending; /* retains now inside the driver */
    unsigned greens;
    struct event last_release, last_reset;
    struct event ending; /* the latest release or reset, which may not have returned yet */
    _Atomic bool described;
    char name[96];
};

struct stack_slot {
    _Atomic stack_entry bound;
    _Atomic uintptr_t handle;
    _Atomic stack_entry pushed; /* what opened this slot; a set replaces only `bound` */
    stack_entry displaced;
};

struct cached_event {
    _Atomic uintptr_t handle; /* 0: free. Whoever changes it from an event's owns the rest */
    const struct call *call;
    stack_entry made, bound;
    uintptr_t context;
};

struct thread {
    _Atomic unsigned depth; /* slots[0] stays empty */
    unsigned hidden;        /* entries beyond MAX_SLOTS, of which only the top one is known */
    stack_entry left;       /* the latest pop, or destroy that popped */
    struct site_cache sites;
    uint64_t checked_epoch;
    struct trace *trace;
    struct thread *_Atomic next; /* records are reused, never freed, so the list is lock-free */
    stack_entry orphan;          /* the push that a destroy popped */
    struct stack_slot slots[MAX_SLOTS + 1];
    uintptr_t checked[CHECKED_SLOTS]; /* handles found sound in checked_epoch */
    struct cached_event event_cache[EVENT_CACHE_SLOTS];
    struct thread_info who;
    struct event orphaned_by;
    uint32_t first_without_context; /* a stack */
    uint32_t last_made;             /* the stack of its latest allocation or stream */
    bool live;
    struct thread *next_free;
};

/* What the model needs of the process around it. All are called under the lock. */
struct model_host {
    /* Refreshes the thread's name. False if it is gone without our having seen it end. */
    bool (*look_at_thread)(struct thread_info *who);
    bool (*function_name)(const struct frame *frame, char *name, size_t size);
    void (*on_error)(void);
    int64_t (*now)(void);
};

struct model {
    /* Read on hot paths and seldom written, so on a cache line of their own. */
    _Alignas(64) _Atomic uint64_t epoch;
    _Atomic unsigned idle_contexts; /* alive, with no kernel or copy yet */
    _Atomic unsigned dead_allocations;
    _Atomic bool shut_down;
    _Atomic bool any_dead; /* until then, spares a call the cache misses in `maybe_dead` */
    bool inherited;        /* a forked child of a process that had initialised CUDA */
    struct thread *_Atomic threads;

    _Alignas(64) const struct options *options;
    struct model_host host;
    struct stacks *stacks;
    struct log log;
    struct thread *free_threads;
    struct context *by_id, *by_handle, *dead_contexts;
    uint32_t last_context_id, last_reference_id;
    unsigned dead_context_count, dead_resource_count;
    struct resource *resources, *dead_resources;
    struct resource anchor; /* keeps uthash from freeing its table with the last event */
    struct event init, fork;
    struct fold *folds;
    uint64_t found[SEVERITY_COUNT], suppressed, printed;
    struct suppression *suppressions;
    size_t suppression_count;
    const char *cupti_name;
    int local_rank, device_count, driver_version;
    bool go;
    bool has_library_parts; /* some resource may be from_library */
    bool used_after_fork;   /* from then on, probes are symptoms too */
    struct device devices[MAX_DEVICES];

    /* How many dead handles hash to each slot: zero clears a handle without the lock. */
    _Atomic uint8_t maybe_dead[MAYBE_DEAD_SLOTS];
};

/* `model` must be zeroed; `stacks` may come from a parent process. */
void model_init(struct model *model, const struct options *options, struct stacks *stacks,
                const struct model_host *host, const struct log_sink *sink, char *log_buffer);
void model_advance(struct model *model);
void model_out_of_memory(struct model *model);
struct device *model_device(struct model *model, int ordinal); /* NULL out of range */
struct stack *model_stack(const struct model *model, const struct event *event);
const struct library *model_library(const struct model *model, const struct event *event);
bool model_is_exiting(const struct model *model, const struct event *event);
const char *library_name(const struct library *library);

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
