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
    MANAGED_ALLOCATION,
    GLOBAL,
    IMPORT,
    RESERVATION,
    MAPPING,
    PHYSICAL_MEMORY,
    POOL,
    ARRAY,
    MIPMAPPED_ARRAY,
    TEXTURE,
    SURFACE,
    USER_OBJECT,
    GRAPH,
    GRAPH_NODE,
    GRAPH_EXEC,
    OBJECT_KIND_COUNT
};

enum {
    MAX_CAPTURED_STREAMS = 16
};

/* Where a stream or an event stands in a capture: it follows so much of each stream's work. */
struct capture_place {
    unsigned capture; /* its number, or 0 */
    unsigned follows[MAX_CAPTURED_STREAMS];
};

struct object {
    enum object_kind kind;
    bool alive;
    bool orphaned; /* it died with its context */
    bool freed;    /* and the real driver would have freed what the handle points to */
    bool detached; /* a stream that has outlived its green context */
    unsigned id, flags;
    CUcontext owner;       /* NULL: it has no context */
    struct object *parent; /* a function's module, a node's graph */
    char *text;            /* a module's image, or the name of a kernel or global; from malloc */
    void *data;            /* whatever else its kind needs; from malloc */

    /* A stream or an event. */
    struct moment done;
    struct capture_place place;

    /* A kernel or a function. */
    int shared_limit;
    const struct behaviour *behaviour;

    char *memory;
    size_t size;
    size_t charged; /* of `device`'s memory */
    CUdevice device;
    void (*on_free)(struct object *object);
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
/* The live child of `parent` with this kind, owner and name, or NULL. */
struct object *object_named(enum object_kind kind, CUcontext owner, const struct object *parent,
                            const char *name);
