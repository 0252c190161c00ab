/* Host functions and stream callbacks. One thread runs them in turn, and may not call CUDA. */
#include "tools/sim/capture.h"

#include <pthread.h>
#include <stdlib.h>

struct pending {
    struct work work;
    uint64_t time;
    struct pending *next;
};

static struct pending *first, **last = &first;
static uint64_t queued, returned;
static __thread bool on_runner;
static bool started;
static atomic_bool calling; /* cheaper to read than on_runner */

bool in_host_function(void) {
    return atomic_load_explicit(&calling, memory_order_acquire) && on_runner;
}

uint64_t host_functions_returned(void) {
    return returned;
}

/* The thread ends when none is left. */
static bool take_next(bool one_returned, struct work *work) {
    LOCK(__func__);
    returned += one_returned;
    driver_wake();
    started = first != NULL;
    if (!started)
        return false;
    while (driver_now() < first->time)
        driver_sleep(first->time);
    struct pending *taken = first;
    *work = taken->work;
    first = taken->next;
    if (!first)
        last = &first;
    free(taken);
    return true;
}

static void *run_pending(void *unused) {
    struct work work;
    pthread_setname_np(pthread_self(), "cuda-EvtHandlr");
    for (bool ran = false; take_next(ran, &work); ran = true) {
        on_runner = true;
        calling = true;
        if (work.callback)
            work.callback(work.stream, CUDA_SUCCESS, work.data);
        else
            work.host_function(work.data);
        calling = false;
    }
    return unused;
}

uint64_t host_function_queue(const struct work *work, uint64_t time) {
    struct pending *pending = malloc(sizeof *pending);
    pthread_t runner;
    if (!pending)
        abort();
    *pending = (struct pending){*work, time, NULL};
    *last = pending;
    last = &pending->next;
    if (!started && (pthread_create(&runner, NULL, run_pending, NULL) || pthread_detach(runner)))
        abort();
    started = true;
    return ++queued;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    struct queue queue;
    ENTER_WORK();
    REQUIRE(function);
    TRY(stream_queue(stream, &queue));
    return work_submit(&queue, &(struct work){.host_function = function, .data = data});
}
RESOLVES(cuLaunchHostFunc, , 10000);

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void *data,
                             unsigned flags) {
    struct queue queue;
    ENTER_WORK();
    REQUIRE(callback && flags == 0);
    TRY(stream_queue(stream, &queue));
    TRY(capture_refuse_on(queue.stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    return work_submit(&queue,
                       &(struct work){.callback = callback, .stream = stream, .data = data});
}
RESOLVES(cuStreamAddCallback, , 5000);

/* A user object counts its references in `flags`, and keeps its destructor in `data`. */
CUresult cuUserObjectCreate(CUuserObject *handle, void *data, CUhostFn destroy, unsigned references,
                            unsigned flags) {
    struct object *object;
    ENTER_LOCKED();
    REQUIRE(handle && destroy && references > 0 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    TRY(object_new(USER_OBJECT, NULL, NULL, &object));
    struct work *work = object->data = malloc(sizeof *work);
    REFUSE(!work, CUDA_ERROR_OUT_OF_MEMORY);
    *work = (struct work){.host_function = destroy, .data = data};
    object->flags = references;
    *handle = (CUuserObject)object;
    return CUDA_SUCCESS;
}
RESOLVES(cuUserObjectCreate, , 11030);

CUresult cuUserObjectRelease(CUuserObject handle, unsigned count) {
    struct object *object;
    ENTER_LOCKED();
    TRY(object_find(USER_OBJECT, handle, &object));
    REQUIRE(count > 0 && count <= object->flags);
    object->flags -= count;
    if (object->flags == 0) {
        host_function_queue(object->data, 0);
        object_free(object);
    }
    return CUDA_SUCCESS;
}
RESOLVES(cuUserObjectRelease, , 11030);
