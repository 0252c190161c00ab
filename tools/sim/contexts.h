/* A context handle is the address of a slot in one array, so any handle can be checked without a
 * lock. A primary keeps its slot for good; other slots go to the next context at once.
 *
 *   thread's stack:  {slot, id} -> slot {kind, id, alive} <- owner of streams, events, memory...
 *
 * An entry whose id is no longer its slot's is dead, unless the slot is a primary's. */
#pragma once

#include "tools/sim/driver.h"

#include <stdatomic.h>

enum context_kind {
    CREATED,
    PRIMARY,
    GREEN
};

/* When queued work is over: the clock has passed `time`, and so many host functions have returned.
 */
struct moment {
    uint64_t time, host_functions;
};

struct CUctx_st {
    atomic_ullong id;
    atomic_bool unconverted; /* green, and not yet through cuCtxFromGreenCtx */

    /* Under the driver's lock. */
    bool alive;
    enum context_kind kind;
    CUdevice device;
    unsigned flags;
    unsigned references; /* attachments of a created context, retains of a primary */
    unsigned green_count;
    unsigned first_sm, sm_count;
    struct moment done, blocking_done; /* of all its work; of its legacy and blocking streams */
    CUcontext sharing; /* whose modules, events and memory it uses: itself or its primary */
    CUcontext next_free;
};

bool context_is_handle(const void *handle);

/* These need the driver's lock. */
CUresult context_new(enum context_kind kind, CUdevice device, CUcontext *context);
void context_begin(CUcontext context);
void context_end(CUcontext context);
CUresult context_check(CUcontext context);
/* As context_check, for queries. The shim must never ask about a dead handle. */
CUresult context_check_query(CUcontext context);
CUresult context_current(CUcontext *context);

CUresult primary_retain(CUdevice device, CUcontext *primary);
void primary_drop_reference(CUcontext primary);

/* The calling thread's stack. */
CUresult stack_push(CUcontext context);
CUcontext stack_top(void);
void stack_pop(void);
