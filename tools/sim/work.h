/* Work on streams. A piece of work has its effect on memory when it is queued, and no thread plays
 * the GPU: a stream only remembers the moment when its work would be over, and a wait sleeps until
 * then. A fault has its moment too. The first wait, query or blocking copy after it sees it, and
 * from then on all work fails in every context. Every function here needs the driver's lock. */
#pragma once

#include "tools/sim/objects.h"

/* Where work on a stream goes. */
struct queue {
    CUcontext context;
    struct object *stream; /* NULL: the legacy stream */
};

/* As a graph keeps it. */
struct work {
    /* Returns the fault, if any. NULL does nothing. */
    CUresult (*run)(const struct work *work, CUcontext context);
    uint64_t nanoseconds;

    CUfunction function;
    uint64_t argument;
    CUdeviceptr to, from;
    size_t size;
    bool to_device, from_device;

    CUhostFn host_function;
    CUstreamCallback callback;
    CUstream stream;
    void *data;
};

/* Among the flags of an event. */
enum {
    EVENT_WAS_RECORDED = 1 << 30
};

extern __thread bool null_is_per_thread;

CUresult stream_new(CUcontext context, unsigned flags, CUstream *stream);
CUresult stream_queue(CUstream stream, struct queue *queue);
CUresult event_record_context(CUcontext context, CUevent event);
CUresult event_hold_context(CUcontext context, CUevent event);

struct moment queue_done(const struct queue *queue);
void queue_delay(const struct queue *queue, struct moment until);

/* Runs the work, or gives it to the stream's capture. */
CUresult work_submit(const struct queue *queue, const struct work *work);
CUresult work_wait(struct moment moment);
CUresult work_query(struct moment moment);

/* The same name gives the same handle, until its context ends. */
CUresult code_get(enum object_kind kind, CUcontext owner, struct object *parent, const char *name,
                  void *handle);
/* What a kernel does is known by its name (behaviours.c). */
const struct behaviour *behaviour_of(const char *name);
void kernel_work(struct object *code, void **arguments, void **extra, struct work *work);

/* Returns how many host functions have been queued, this one included. */
uint64_t host_function_queue(const struct work *work, uint64_t time);
uint64_t host_functions_returned(void);

CUresult graph_add(struct object *graph, const struct work *work, CUgraphNode *node);
