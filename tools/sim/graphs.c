/* Graphs and stream capture. A graph has no context; its executable form has one. */
#include "tools/sim/objects.h"

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
    ENTER_LOCKED();
    REQUIRE(graph && flags == 0);
    return object_new(GRAPH, NULL, NULL, graph);
}

CUresult cuGraphDestroy(CUgraph graph) {
    ENTER_LOCKED();
    return object_destroy(GRAPH, graph);
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                             size_t count) {
    struct object *parent;
    ENTER_LOCKED();
    REQUIRE(node && (dependencies || count == 0));
    TRY(object_find(GRAPH, graph, &parent));
    return object_new(GRAPH_NODE, NULL, parent, node);
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    struct object *parent, *function;
    ENTER_LOCKED();
    REQUIRE(node && parameters && (dependencies || count == 0));
    TRY(object_find(GRAPH, graph, &parent));
    if (parameters->func) {
        TRY(object_find(FUNCTION, parameters->func, &function));
    } else {
        struct object *kernel;
        TRY(object_find(KERNEL, parameters->kern, &kernel));
        TRY(context_check(parameters->ctx));
        TRY(object_new(FUNCTION, parameters->ctx->sharing, kernel->parent, &function));
    }
    TRY(object_new(GRAPH_NODE, NULL, parent, node));
    object_slot(*node)->function = (CUfunction)function;
    return CUDA_SUCCESS;
}

/* From CUDA 13.2. It knows kernel nodes only. */
CUresult cuGraphNodeGetParams(CUgraphNode node, CUgraphNodeParams *parameters) {
    struct object *object;
    ENTER_LOCKED();
    TRY(object_find(GRAPH_NODE, node, &object));
    REQUIRE(parameters && object->function);
    *parameters =
        (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel.func = object->function};
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    struct object *parent;
    ENTER_LOCKED();
    REQUIRE(count);
    TRY(object_find(GRAPH, graph, &parent));
    size_t found = 0;
    for (struct object *node = NULL; (node = object_next(node)) && (!nodes || found < *count);) {
        if (node->parent != parent)
            continue;
        if (nodes)
            nodes[found] = (CUgraphNode)node;
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
    struct object *object;
    (void)mode;
    ENTER_LOCKED();
    TRY(object_find(STREAM, stream, &object));
    if (object->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    return object_new(GRAPH, NULL, NULL, &object->capture);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    struct object *object;
    ENTER_LOCKED();
    REQUIRE(graph);
    TRY(object_find(STREAM, stream, &object));
    if (!object->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    *graph = (CUgraph)object->capture;
    object->capture = NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    struct queue queue;
    ENTER_LOCKED();
    REQUIRE(status);
    TRY(stream_queue(stream, &queue));
    *status = queue.capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags) {
    struct object *object;
    CUcontext context;
    (void)flags;
    ENTER_LOCKED();
    REQUIRE(exec);
    TRY(object_find(GRAPH, graph, &object));
    TRY(context_current(&context));
    return object_new(GRAPH_EXEC, context->sharing, NULL, exec);
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
    struct object *object;
    struct queue queue;
    ENTER_LOCKED();
    TRY(object_find(GRAPH_EXEC, exec, &object));
    return stream_queue(stream, &queue);
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec exec, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS *parameters) {
    struct object *object;
    ENTER_LOCKED();
    REQUIRE(parameters);
    TRY(object_find(GRAPH_EXEC, exec, &object));
    TRY(object_find(GRAPH_NODE, node, &object));
    return object_find(FUNCTION, parameters->func, &object);
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
    ENTER_LOCKED();
    return object_destroy(GRAPH_EXEC, exec);
}
