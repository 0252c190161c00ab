/* A process's GPUs, its contexts, and its references to primaries, as its log tells them. */
#pragma once

#include "lib/leaks/summary.h"
#include "tools/ctxsan/report/event.h"

struct device {
    int ordinal, sm_count, threads_per_sm;
    const char *uuid, *name;
    unsigned clearings;                  /* resets and ends of its primary */
    int64_t memory, peak_memory, wasted; /* estimates, in bytes */
    bool has_contexts;
    bool summarising;       /* the log may be behind on its busy stacks */
    struct id_table doubts; /* by the ID of the stack that retained */
};

enum step_kind {
    STEP_BOUND,
    STEP_RETAINED,
    STEP_RELEASED,
    STEP_RESET,
    STEP_ENDED
};

/* One thing that happened to a context after it began. */
struct step {
    struct event event;
    const char *holder;
    struct step *next;
    enum step_kind kind;
    bool refused;
};

struct context {
    int64_t id;
    uint64_t handle;
    struct device *device;
    const struct context *primary;
    struct event began;
    struct step *history, *last_step, *end;
    int64_t begin_duration, end_duration, worked_at;
    int64_t driver_id, cupti_context;
    const char *cupti_missing;
    const char *cupti_source;      /* "cupti" or "driver"; NULL in a log of version 1 */
    const struct finding *finding; /* the gravest that cites it */
    uint64_t unlisted;             /* later contexts from its stack, which the log only counts */
    int64_t unlisted_cost;
    int cupti_device, sm_count;
    enum context_kind kind;
    signed char auto_boost;
    bool adopted, worked, stray;
};

/* The retains of a primary by one stack on one thread. */
struct reference {
    struct event event;
    const char *holder;
    struct device *device;
    struct context *context;
    unsigned clearings; /* `count` is void unless this is the device's */
    uint64_t count;
    int64_t stack_id;
    uint64_t owner; /* its thread's serial; in a log of version 1, its tid */
    bool one_each;  /* it stands for `count` threads that have ended */
};

/* Up to `count` of a stack's references may have been released, and as many of these kept. */
struct doubt {
    uint64_t count;
    ARRAY(struct event) rivals;
    bool more; /* there were other rivals too */
};
