/* What the model keeps of a thread: its shadow of the driver's context stack, and its caches. */
#pragma once

#include "lib/model/resource_record.h"
#include "lib/model/site_cache.h"

enum {
    MAX_SLOTS = 64,
    CHECKED_SLOTS = 64
};

struct stack_slot {
    _Atomic stack_entry bound;
    _Atomic uintptr_t handle;
    _Atomic stack_entry pushed; /* what opened this slot; a set replaces only `bound` */
    stack_entry displaced;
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
