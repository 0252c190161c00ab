/* What the model keeps of a context, and of a GPU's primary and who holds it. */
#pragma once

#include "lib/common/checks.h"
#include "lib/log/event.h"
#include "lib/log/stacks.h"
#include "lib/model/setup_record.h"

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

/* The threads that have ever bound a context: a bit for each, by its record's index. */
struct binders {
    uint64_t *bits;
    unsigned words;
    bool all; /* there was no memory to tell */
};

struct context {
    UT_hash_handle by_id, by_handle;
    struct context *prev, *next; /* among the alive, or the dead */
    struct context *prev_held, *next_held;
    struct opener *opener;
    uint32_t id;
    uintptr_t handle;       /* 0 for a primary that only a green context has activated */
    uintptr_t green_handle; /* what cuGreenCtxCreate gave */
    enum context_kind kind;
    enum context_state state;
    int device;
    bool adopted, logged, worked;
    bool held_back;        /* from a busy stack: kept out of the log unless it comes to matter */
    bool end_refused;      /* the driver had shut down */
    bool retained;         /* primary: by the program, not only by a green context */
    bool converted;        /* green: cuCtxFromGreenCtx has seen it */
    bool watched;          /* green: more than one thread has bound it */
    uint64_t first_binder; /* green: a thread's serial */
    uint32_t primary;      /* green */
    unsigned attached;     /* cuCtxAttach calls not yet detached */
    unsigned borrowers;    /* threads on which the shim waits for it */
    unsigned enders;       /* calls under way that may end it */
    unsigned binds_logged;
    uint16_t bind_stacks[32];
    struct identity identity;
    struct event created, ended;
    int64_t create_cost, end_cost, worked_at;
    struct split split;  /* green */
    bool beside_primary; /* created: second-context has told of it */
    struct resource *resources;
    uint64_t module_makers; /* the libraries that have loaded one here, as library_bit has them */
    struct binders binders; /* a primary's are its device's */
};

struct device {
    struct context *primary; /* the newest generation, ended or not */
    struct primary_holder *holders;
    struct binders binders;
    int64_t count;    /* the driver's own, as far as we have seen; green contexts included */
    unsigned pending; /* retains now inside the driver */
    unsigned greens;
    struct event last_release, last_reset;
    struct event ending; /* the latest release or reset, which may not have returned yet */
    struct event theft;  /* the latest release or reset that took another library's reference */
    struct primary_flags flags;
    bool worked;     /* any context on it has */
    bool summarised; /* the log says that it is behind on this GPU's busy stacks */
    _Atomic bool described;
    char name[96];
};

struct context_table {
    struct context *by_id, *by_handle, *alive, *dead;
    unsigned dead_count;
    uint32_t last_id;
    uint64_t last_reference_id, last_serial;
    struct opener *openers;
    struct taker *takers;
    struct reference *references;
    uint8_t *times_logged;   /* by stack */
    bool exited;             /* nothing is held back any more */
    struct thread **threads; /* every record, by its index */
    unsigned thread_count, thread_room;
    struct thread *_Atomic green_binders; /* only grows, so it is read without the lock */
    struct splits *splits;
    struct device_choices *choices;
};

/* What a thread has done with contexts. */
struct thread_contexts {
    uint64_t serial; /* unlike its tid, no other thread ever has it */
    struct reference *references;
    int opening_device; /* of its latest call that makes a context or retains a primary */
    bool found_none;    /* cuCtxGetCurrent has given it NULL since it last bound a context */
    bool is_main;
    bool retained_default; /* and it has then retained GPU 0's primary */
    /* These stay with the record when another thread gets it. */
    unsigned index;
    bool binds_greens;
    struct thread *next_green_binder;
};
