/* What the model keeps of a context, and of a GPU's primary and who holds it. */
#pragma once

#include "lib/common/checks.h"
#include "lib/log/event.h"
#include "lib/log/stacks.h"

enum {
    MAX_DEAD_CONTEXTS = 1024,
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
    bool held_back;    /* from a busy stack: kept out of the log unless it comes to matter */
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

struct context_table {
    struct context *by_id, *by_handle, *dead;
    unsigned dead_count;
    uint32_t last_id, last_reference_id;
};

/* What a thread has done with contexts. */
struct thread_contexts {
    uint64_t serial;    /* unlike its tid, no other thread ever has it */
    int opening_device; /* of its latest call that makes a context or retains a primary */
    bool found_none;    /* cuCtxGetCurrent has given it NULL since it last bound a context */
};
