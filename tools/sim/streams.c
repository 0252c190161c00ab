/* Streams and events. */
#include "tools/sim/capture.h"

__thread bool null_is_per_thread;

CUresult stream_new(CUcontext context, unsigned flags, CUstream *stream) {
    TRY(object_new(STREAM, context, NULL, stream));
    object_slot(*stream)->flags = flags;
    object_slot(*stream)->on_free = capture_forget_stream;
    return CUDA_SUCCESS;
}

/* Made on first use, and again when the thread has moved to another context. */
static CUresult own_stream(struct queue *queue) {
    static __thread CUstream own;
    static __thread unsigned id;
    const struct object *object = object_slot(own);
    if (!object || !object->alive || object->id != id || object->owner != queue->context)
        TRY(stream_new(queue->context, CU_STREAM_DEFAULT, &own));
    queue->stream = object_slot(own);
    id = queue->stream->id;
    return CUDA_SUCCESS;
}

CUresult stream_queue(CUstream stream, struct queue *queue) {
    if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
        queue->stream = NULL;
        TRY(context_current(&queue->context));
        bool own = stream ? stream == CU_STREAM_PER_THREAD : null_is_per_thread;
        return own ? own_stream(queue) : CUDA_SUCCESS;
    }
    TRY(object_find(STREAM, stream, &queue->stream));
    /* CUDA_ERROR_STREAM_DETACHED, which older headers lack */
    REFUSE(queue->stream->detached, (CUresult)917);
    queue->context = queue->stream->owner;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    CUcontext context;
    (void)priority;
    ENTER_WORK();
    REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING);
    TRY(context_current(&context));
    return stream_new(context, flags, stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream stream) {
    ENTER_WORK();
    return object_destroy(STREAM, stream);
}

/* Even a question about a stream breaks its capture. */
static CUresult uncaptured_queue(CUstream stream, struct queue *queue) {
    TRY(stream_queue(stream, queue));
    TRY(capture_refuse_on(queue->stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    return capture_refuse_legacy(queue);
}

static CUresult stream_done(CUstream stream, struct moment *done) {
    struct queue queue;
    TRY(uncaptured_queue(stream, &queue));
    TRY(capture_refuse_unsafe());
    *done = queue_done(&queue);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    struct moment done;
    ENTER_WORK();
    TRY(stream_done(stream, &done));
    return work_wait(done);
}

CUresult cuStreamQuery(CUstream stream) {
    struct moment done;
    ENTER_WORK();
    TRY(stream_done(stream, &done));
    return work_query(done);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
    struct queue queue;
    ENTER_LOCKED();
    REQUIRE(context);
    TRY(stream_queue(stream, &queue));
    *context = queue.context;
    return CUDA_SUCCESS;
}

/* Equal to CUPTI's ID. A legacy stream has no slot, so its ID lies beyond theirs. */
CUresult cuStreamGetId(CUstream stream, unsigned long long *id) {
    struct queue queue;
    ENTER_WORK();
    REQUIRE(id);
    TRY(uncaptured_queue(stream, &queue));
    *id = queue.stream ? queue.stream->id : (1u << 30) + queue.context->id;
    return CUDA_SUCCESS;
}
RESOLVES(cuStreamGetId, , 12000);

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags) {
    struct queue queue;
    ENTER_WORK();
    REQUIRE(flags);
    TRY(uncaptured_queue(stream, &queue));
    *flags = queue.stream ? queue.stream->flags : CU_STREAM_DEFAULT;
    return CUDA_SUCCESS;
}
RESOLVES(cuStreamGetFlags, , 5050);

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    struct queue queue;
    struct object *object;
    ENTER_WORK();
    TRY(stream_queue(stream, &queue));
    TRY(object_find(EVENT, event, &object));
    TRY(capture_wait_event(&queue, object, flags));
    queue_delay(&queue, object->done);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    CUcontext context;
    ENTER_WORK();
    REQUIRE(event);
    TRY(context_current(&context));
    TRY(object_new(EVENT, context->sharing, NULL, event));
    object_slot(*event)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event) {
    ENTER_WORK();
    return object_destroy(EVENT, event);
}

static CUresult record(CUevent event, const struct queue *queue, struct moment done) {
    struct object *object;
    TRY(object_find(EVENT, event, &object));
    REFUSE(object->owner != queue->context->sharing, CUDA_ERROR_INVALID_HANDLE);
    TRY(capture_refuse_legacy(queue));
    TRY(capture_record_event(object, queue->stream));
    object->flags |= EVENT_WAS_RECORDED;
    object->done = done;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    struct queue queue;
    ENTER_WORK();
    TRY(stream_queue(stream, &queue));
    return record(event, &queue, queue_done(&queue));
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
    struct queue queue;
    ENTER_WORK();
    TRY(stream_queue(stream, &queue));
    if (flags & CU_EVENT_RECORD_EXTERNAL)
        return capture_holds(queue.stream) ? capture_add(queue.stream, &(struct work){0})
                                           : CUDA_ERROR_ILLEGAL_STATE;
    return record(event, &queue, queue_done(&queue));
}
RESOLVES(cuEventRecordWithFlags, , 11010);

CUresult event_record_context(CUcontext context, CUevent event) {
    TRY(capture_refuse_in_context(context));
    return record(event, &(struct queue){context, NULL}, context->sharing->done);
}

CUresult event_hold_context(CUcontext context, CUevent event) {
    struct object *object;
    TRY(object_find(EVENT, event, &object));
    TRY(capture_refuse_in_context(context));
    queue_delay(&(struct queue){context, NULL}, object->done);
    return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
    ENTER_WORK();
    TRY(context_check(context));
    return event_record_context(context, event);
}
RESOLVES(cuCtxRecordEvent, , 12050);

CUresult cuCtxWaitEvent(CUcontext context, CUevent event) {
    ENTER_WORK();
    TRY(context_check(context));
    return event_hold_context(context, event);
}
RESOLVES(cuCtxWaitEvent, , 12050);

static CUresult event_done(CUevent event, struct moment *done) {
    struct object *object;
    TRY(object_find(EVENT, event, &object));
    TRY(capture_refuse_on(object, CUDA_ERROR_CAPTURED_EVENT));
    TRY(capture_refuse_unsafe());
    *done = object->done;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
    struct moment done;
    ENTER_WORK();
    TRY(event_done(event, &done));
    return work_query(done);
}

CUresult cuEventSynchronize(CUevent event) {
    struct moment done;
    ENTER_WORK();
    TRY(event_done(event, &done));
    return work_wait(done);
}
