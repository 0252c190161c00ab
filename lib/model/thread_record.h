/* What the model keeps of a thread: its shadow of the driver's context stack, and its caches. */
#pragma once

#include "lib/model/context_record.h"
#include "lib/model/resource_record.h"
#include "lib/model/site_cache.h"
#include "lib/model/stack_cache.h"
#include "lib/model/status_record.h"
#include "lib/model/stream_record.h"

enum {
    MAX_SLOTS = 64
};

struct stack_slot {
    _Atomic stack_entry bound;
    _Atomic uintptr_t handle;
    _Atomic stack_entry pushed; /* what opened this slot; a set replaces only `bound` */
    stack_entry displaced;
    stack_entry replaced[2]; /* by the latest sets that changed the context, newest first */
    stack_entry popped; /* a pop leaves its slot as it was; 0 once the slot below is pushed anew */
    _Atomic uint32_t label, pushed_label; /* that held at `bound` and at `pushed` */
    uint32_t popped_label;
};

/* The latest popped slot that another library's push has overwritten. */
struct earlier_slot {
    struct stack_slot slot;
    stack_entry below; /* what was current then */
};

/* What an error has named that may still be alive. */
struct cited {
    unsigned context_count, resource_count;
    uint32_t contexts[4];
    uintptr_t resources[4];
    bool before_the_end; /* the error is about a call that ends a context, and comes before it */
};

struct thread {
    _Atomic unsigned depth; /* slots[0] stays empty */
    unsigned hidden;        /* entries beyond MAX_SLOTS, of which only the top one is known */
    _Atomic uint32_t label; /* that holds now */
    struct site_cache sites;
    struct trace *trace;
    struct thread *_Atomic next; /* records are reused, never freed, so the list is lock-free */
    stack_entry orphan;          /* the push that a destroy popped */
    struct stack_slot slots[MAX_SLOTS + 2];
    struct launch_history *launches;
    struct stack_cache known;
    struct thread_info who;
    struct event orphaned_by;
    struct earlier_slot earlier;
    uint32_t first_without_context; /* a stack */
    unsigned findings;              /* how many its calls have raised, repeats included */
    uint32_t last_finding;          /* the ID of the latest, or 0 if it is not in the log */
    struct cited cited;             /* by its latest error, until it leaves the guard */
    struct thread_contexts contexts;
    struct thread_resources resources;
    struct thread_streams streams;
    struct thread_status status;
    bool live;
    struct thread *next_free;
};
