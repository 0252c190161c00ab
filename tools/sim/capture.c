#include "tools/sim/capture.h"

#include <stdlib.h>

struct capture {
    unsigned number;
    CUstreamCaptureMode mode;
    pid_t thread;
    CUcontext context;
    bool invalidated;
    struct object *graph;
    unsigned stream_count;
    struct object *streams[MAX_CAPTURED_STREAMS]; /* it began on the first */
    unsigned work_count[MAX_CAPTURED_STREAMS];
    struct capture *next;
};

static struct capture *captures;
static unsigned last_number;
static __thread CUstreamCaptureMode thread_mode;

static struct capture *capture_of(const struct object *object) {
    for (struct capture *capture = object ? captures : NULL; capture; capture = capture->next)
        if (capture->number == object->place.capture)
            return capture;
    return NULL;
}

bool capture_holds(const struct object *object) {
    return capture_of(object) != NULL;
}

static CUresult invalidate(struct capture *capture, CUresult result) {
    capture->invalidated = true;
    return driver_fail(result);
}

static bool has_blocking_stream(const struct capture *capture, CUcontext context) {
    for (unsigned i = 0; capture->context == context && i < capture->stream_count; i++)
        if (capture->streams[i] && !(capture->streams[i]->flags & CU_STREAM_NON_BLOCKING))
            return true;
    return false;
}

static bool forbids_unsafe_calls(const struct capture *capture) {
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
        capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return capture->thread == driver_thread() || (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                                  thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUresult capture_refuse_unsafe(void) {
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (forbids_unsafe_calls(capture))
            result = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult capture_refuse_legacy(const struct queue *queue) {
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture && !queue->stream; capture = capture->next)
        if (has_blocking_stream(capture, queue->context))
            result = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    return result;
}

CUresult capture_refuse_in_context(CUcontext context) {
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (capture->context == context)
            result = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult capture_refuse_on(const struct object *object, CUresult result) {
    struct capture *capture = capture_of(object);
    return capture ? invalidate(capture, result) : CUDA_SUCCESS;
}

CUresult capture_add(struct object *stream, const struct work *work) {
    struct capture *capture = capture_of(stream);
    CUgraphNode node;
    REFUSE(capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    for (unsigned i = 0; i < capture->stream_count; i++)
        if (capture->streams[i] == stream)
            stream->place.follows[i] = ++capture->work_count[i];
    return graph_add(capture->graph, work, &node);
}

CUresult capture_record_event(struct object *event, const struct object *stream) {
    const struct capture *capture = capture_of(stream);
    REFUSE(capture && capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    event->place.capture = 0;
    if (capture)
        event->place = stream->place;
    return CUDA_SUCCESS;
}

static CUresult join(struct capture *capture, struct object *stream) {
    REFUSE(capture->stream_count == MAX_CAPTURED_STREAMS, CUDA_ERROR_OUT_OF_MEMORY);
    capture->streams[capture->stream_count++] = stream;
    stream->place = (struct capture_place){.capture = capture->number};
    return CUDA_SUCCESS;
}

CUresult capture_wait_event(const struct queue *queue, const struct object *event, unsigned flags) {
    struct capture *waiting = capture_of(queue->stream), *recorded = capture_of(event);
    REFUSE(waiting && waiting->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (!recorded) {
        bool isolated = event->flags & EVENT_WAS_RECORDED && !(flags & CU_EVENT_WAIT_EXTERNAL);
        return waiting && isolated ? invalidate(waiting, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                                   : capture_refuse_legacy(queue);
    }
    if (!queue->stream)
        return invalidate(recorded, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    REFUSE(recorded->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (waiting && waiting != recorded) {
        recorded->invalidated = true;
        return invalidate(waiting, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    }
    if (!waiting)
        TRY(join(recorded, queue->stream));
    for (unsigned i = 0; i < recorded->stream_count; i++)
        if (queue->stream->place.follows[i] < event->place.follows[i])
            queue->stream->place.follows[i] = event->place.follows[i];
    return CUDA_SUCCESS;
}

static void close_capture(struct capture *capture) {
    struct capture **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    free(capture);
}

void capture_forget_stream(struct object *stream) {
    struct capture *capture = capture_of(stream);
    if (capture && capture->streams[0] == stream) {
        close_capture(capture);
        return;
    }
    for (unsigned i = 0; capture && i < capture->stream_count; i++)
        if (capture->streams[i] == stream)
            capture->streams[i] = NULL;
}

static CUresult begin(CUstream stream, CUstreamCaptureMode mode, struct object *graph) {
    struct queue queue;
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    TRY(stream_queue(stream, &queue));
    TRY(capture_refuse_legacy(&queue));
    REFUSE(!queue.stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REFUSE(capture_holds(queue.stream), CUDA_ERROR_ILLEGAL_STATE);
    if (!graph)
        TRY(object_new(GRAPH, NULL, NULL, &graph));
    struct capture *capture = malloc(sizeof *capture);
    REFUSE(!capture, CUDA_ERROR_OUT_OF_MEMORY);
    *capture = (struct capture){.number = ++last_number,
                                .mode = mode,
                                .thread = driver_thread(),
                                .context = queue.context,
                                .graph = graph,
                                .next = captures};
    captures = capture;
    return join(capture, queue.stream);
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
    ENTER_WORK();
    return begin(stream, mode, NULL);
}

CUresult cuStreamBeginCapture(CUstream stream) {
    ENTER_WORK();
    return begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL, NULL);
}
RESOLVES(cuStreamBeginCapture, , 10000);

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph,
                                     const CUgraphNode *dependencies, const CUgraphEdgeData *edges,
                                     size_t count, CUstreamCaptureMode mode) {
    struct object *object;
    (void)edges;
    ENTER_WORK();
    REQUIRE(dependencies || count == 0);
    TRY(object_find(GRAPH, graph, &object));
    return begin(stream, mode, object);
}
RESOLVES(cuStreamBeginCaptureToGraph, , 12030);

static CUresult verdict(const struct capture *capture) {
    REFUSE(capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    REFUSE(capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != driver_thread(),
           CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    for (unsigned i = 0; i < capture->stream_count; i++)
        REFUSE(capture->streams[0]->place.follows[i] < capture->work_count[i],
               CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    struct queue queue;
    ENTER_WORK();
    TRY(stream_queue(stream, &queue));
    struct capture *capture = capture_of(queue.stream);
    REFUSE(!capture, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->streams[0] != queue.stream)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    CUresult result = verdict(capture);
    if (graph)
        *graph = result == CUDA_SUCCESS ? (CUgraph)capture->graph : NULL;
    close_capture(capture);
    return result;
}

static CUresult describe(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                         CUgraph *graph) {
    struct queue queue;
    REQUIRE(status);
    TRY(stream_queue(stream, &queue));
    for (const struct capture *open = captures; open && !queue.stream; open = open->next)
        REFUSE(has_blocking_stream(open, queue.context), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const struct capture *capture = capture_of(queue.stream);
    *status = !capture               ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                     : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (capture && id)
        *id = capture->number;
    if (capture && graph)
        *graph = (CUgraph)capture->graph;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    ENTER_WORK();
    return describe(stream, status, NULL, NULL);
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id) {
    ENTER_WORK();
    return describe(stream, status, id, NULL);
}
RESOLVES(cuStreamGetCaptureInfo, , 10010);

/* Nodes have no edges here, so nothing is depended on. */
CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies,
                                   const CUgraphEdgeData **edges, size_t *count) {
    ENTER_WORK();
    if (dependencies)
        *dependencies = NULL;
    if (edges)
        *edges = NULL;
    if (count)
        *count = 0;
    return describe(stream, status, id, graph);
}
RESOLVES(cuStreamGetCaptureInfo, _v3, 12030);

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies,
                                   size_t *count) {
    return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, NULL, count);
}
RESOLVES(cuStreamGetCaptureInfo, _v2, 11030);

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    ENTER();
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
RESOLVES(cuThreadExchangeStreamCaptureMode, , 10010);
