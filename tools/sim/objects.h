/* Everything that is not a context. A handle is the address of a slot, which the next object of
 * its kind reuses. Every function here needs the driver's lock. */
#pragma once

#include "tools/sim/contexts.h"

enum object_kind {
    STREAM,
    EVENT,
    MODULE,
    FUNCTION,
    LIBRARY,
    KERNEL,
    DEVICE_ALLOCATION,
    PINNED_ALLOCATION,
    POOL_ALLOCATION,
    REGISTRATION,
    GRAPH,
    GRAPH_NODE,
    GRAPH_EXEC,
    OBJECT_KIND_COUNT
};

struct object {
    enum object_kind kind;
    bool alive;
    bool orphaned; /* it died with its context */
    bool freed;    /* and the real driver would have freed what the handle points to */
    bool detached; /* a stream that has outlived its green context */
    unsigned id;
    CUcontext owner;        /* NULL: it has no context */
    struct object *parent;  /* a function's module, a node's graph */
    struct object *capture; /* the graph that a stream is recording */
    CUfunction function;    /* a kernel node's */
    char *memory;
    size_t size;
    struct object *next_free;
};

/* `handle` points to a handle of any type. */
CUresult object_new(enum object_kind kind, CUcontext owner, struct object *parent, void *handle);
/* Frees its children too. */
void object_free(struct object *object);
void objects_orphan(CUcontext owner);

/* The slot that a handle names, alive or not, or NULL. */
struct object *object_slot(const void *handle);
/* Fails with 709 for an orphan, and with 400 for anything else that is not a live `kind`. */
CUresult object_find(enum object_kind kind, const void *handle, struct object **object);
CUresult object_destroy(enum object_kind kind, const void *handle);
/* Iterates over live objects, starting from NULL. */
struct object *object_next(struct object *previous);

/* The context that work on a stream runs in, and the graph that records it instead, if any. */
struct queue {
    CUcontext context;
    struct object *capture;
};

CUresult stream_queue(CUstream stream, struct queue *queue);
