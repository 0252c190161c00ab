/* Streams and events. Work completes at once, so there is never anything to wait for. */
#include "tools/sim/objects.h"

CUresult stream_queue(CUstream stream, struct queue *queue) {
    if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
        queue->capture = NULL;
        return context_current(&queue->context);
    }
    struct object *object;
    TRY(object_find(STREAM, stream, &object));
    if (object->detached)
        return (CUresult)917; /* CUDA_ERROR_STREAM_DETACHED, which older headers lack */
    *queue = (struct queue){object->owner, object->capture};
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    CUcontext context;
    (void)priority;
    ENTER_LOCKED();
    REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING);
    TRY(context_current(&context));
    return object_new(STREAM, context, NULL, stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream stream) {
    ENTER_LOCKED();
    return object_destroy(STREAM, stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
    struct queue queue;
    ENTER_LOCKED();
    TRY(stream_queue(stream, &queue));
    return queue.capture ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
    return cuStreamSynchronize(stream);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
    struct queue queue;
    ENTER_LOCKED();
    REQUIRE(context);
    TRY(stream_queue(stream, &queue));
    *context = queue.context;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    struct queue queue;
    struct object *object;
    (void)flags;
    ENTER_LOCKED();
    TRY(stream_queue(stream, &queue));
    return object_find(EVENT, event, &object);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    CUcontext context;
    (void)flags;
    ENTER_LOCKED();
    REQUIRE(event);
    TRY(context_current(&context));
    return object_new(EVENT, context->sharing, NULL, event);
}

CUresult cuEventDestroy_v2(CUevent event) {
    ENTER_LOCKED();
    return object_destroy(EVENT, event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    struct queue queue;
    struct object *object;
    ENTER_LOCKED();
    TRY(stream_queue(stream, &queue));
    TRY(object_find(EVENT, event, &object));
    return object->owner == queue.context->sharing ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventQuery(CUevent event) {
    struct object *object;
    ENTER_LOCKED();
    return object_find(EVENT, event, &object);
}

CUresult cuEventSynchronize(CUevent event) {
    return cuEventQuery(event);
}
