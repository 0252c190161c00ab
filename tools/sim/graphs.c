/* Graphs. A graph has no context; its executable form has one. Edges are not kept: nodes run in the
 * order in which they were added. */
#include "tools/sim/capture.h"

#include <stdlib.h>

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
    ENTER_LOCKED();
    REQUIRE(graph && flags == 0);
    return object_new(GRAPH, NULL, NULL, graph);
}

CUresult cuGraphDestroy(CUgraph graph) {
    ENTER_LOCKED();
    return object_destroy(GRAPH, graph);
}

CUresult graph_add(struct object *graph, const struct work *work, CUgraphNode *node) {
    TRY(object_new(GRAPH_NODE, NULL, graph, node));
    struct work *copy = object_slot(*node)->data = malloc(sizeof *copy);
    REFUSE(!copy, CUDA_ERROR_OUT_OF_MEMORY);
    *copy = *work;
    return CUDA_SUCCESS;
}

static CUresult add(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                    const struct work *work) {
    struct object *parent;
    REQUIRE(node && (dependencies || count == 0));
    TRY(object_find(GRAPH, graph, &parent));
    return graph_add(parent, work, node);
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                             size_t count) {
    ENTER_LOCKED();
    return add(node, graph, dependencies, count, &(struct work){0});
}

static CUresult node_kernel(const CUDA_KERNEL_NODE_PARAMS *parameters, struct work *work) {
    struct object *code;
    REQUIRE(parameters);
    if (parameters->func) {
        TRY(object_find(FUNCTION, parameters->func, &code));
    } else {
        TRY(object_find(KERNEL, parameters->kern, &code));
        TRY(context_check(parameters->ctx));
        TRY(code_get(FUNCTION, parameters->ctx->sharing, code->parent, code->text, &code));
    }
    kernel_work(code, parameters->kernelParams, parameters->extra, work);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    struct work work;
    ENTER_LOCKED();
    TRY(node_kernel(parameters, &work));
    return add(node, graph, dependencies, count, &work);
}

CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                            size_t count, const CUDA_HOST_NODE_PARAMS *parameters) {
    ENTER_LOCKED();
    REQUIRE(parameters && parameters->fn);
    return add(node, graph, dependencies, count,
               &(struct work){.host_function = parameters->fn, .data = parameters->userData});
}
RESOLVES(cuGraphAddHostNode, , 10000);

/* Kernel, host and empty nodes only. */
CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                           const CUgraphEdgeData *edges, size_t count,
                           CUgraphNodeParams *parameters) {
    struct work work = {0};
    (void)edges;
    ENTER_LOCKED();
    REQUIRE(parameters);
    if (parameters->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        const CUDA_KERNEL_NODE_PARAMS_v3 *kernel = &parameters->kernel;
        TRY(node_kernel(&(CUDA_KERNEL_NODE_PARAMS){.func = kernel->func,
                                                   .kern = kernel->kern,
                                                   .ctx = kernel->ctx,
                                                   .kernelParams = kernel->kernelParams,
                                                   .extra = kernel->extra},
                        &work));
    } else if (parameters->type == CU_GRAPH_NODE_TYPE_HOST) {
        work =
            (struct work){.host_function = parameters->host.fn, .data = parameters->host.userData};
    } else {
        REFUSE(parameters->type != CU_GRAPH_NODE_TYPE_EMPTY, CUDA_ERROR_NOT_SUPPORTED);
    }
    return add(node, graph, dependencies, count, &work);
}
RESOLVES(cuGraphAddNode, _v2, 12030);

/* From CUDA 13.2. It knows kernel and host nodes only. */
CUresult cuGraphNodeGetParams(CUgraphNode node, CUgraphNodeParams *parameters) {
    struct object *object;
    ENTER_LOCKED();
    TRY(object_find(GRAPH_NODE, node, &object));
    const struct work *work = object->data;
    REQUIRE(parameters && (work->function || work->host_function));
    if (work->function)
        *parameters =
            (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel.func = work->function};
    else
        *parameters =
            (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_HOST,
                                .host = {.fn = work->host_function, .userData = work->data}};
    return CUDA_SUCCESS;
}

CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS *parameters) {
    struct object *object;
    ENTER_LOCKED();
    TRY(object_find(GRAPH_NODE, node, &object));
    const struct work *work = object->data;
    REQUIRE(parameters && work->host_function);
    *parameters = (CUDA_HOST_NODE_PARAMS){work->host_function, work->data};
    return CUDA_SUCCESS;
}
RESOLVES(cuGraphHostNodeGetParams, , 10000);

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *parameters) {
    struct object *object;
    ENTER_LOCKED();
    REQUIRE(parameters && parameters->fn);
    TRY(object_find(GRAPH_NODE, node, &object));
    *(struct work *)object->data =
        (struct work){.host_function = parameters->fn, .data = parameters->userData};
    return CUDA_SUCCESS;
}
RESOLVES(cuGraphHostNodeSetParams, , 10000);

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

/* A node as an executable graph keeps it, in an array that ends with an ID of 0. */
struct step {
    unsigned node_id;
    struct work work;
};

static int by_node(const void *left, const void *right) {
    unsigned first = ((const struct step *)left)->node_id,
             second = ((const struct step *)right)->node_id;
    return (first > second) - (first < second);
}

static CUresult copy_steps(struct object *exec, const struct object *graph) {
    size_t count = 0;
    for (struct object *node = NULL; (node = object_next(node));)
        count += node->parent == graph;
    struct step *steps = calloc(count + 1, sizeof *steps), *step = steps;
    REFUSE(!steps, CUDA_ERROR_OUT_OF_MEMORY);
    for (struct object *node = NULL; (node = object_next(node));)
        if (node->parent == graph)
            *step++ = (struct step){node->id, *(const struct work *)node->data};
    qsort(steps, count, sizeof *steps, by_node);
    free(exec->data);
    exec->data = steps;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags) {
    struct object *object;
    CUcontext context;
    (void)flags;
    ENTER_WORK();
    REQUIRE(exec);
    TRY(object_find(GRAPH, graph, &object));
    TRY(context_current(&context));
    TRY(object_new(GRAPH_EXEC, context->sharing, NULL, exec));
    return copy_steps(object_slot(*exec), object);
}

CUresult cuGraphExecUpdate_v2(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo *info) {
    struct object *object, *source;
    ENTER_WORK();
    REQUIRE(info);
    TRY(object_find(GRAPH_EXEC, exec, &object));
    TRY(object_find(GRAPH, graph, &source));
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
    return copy_steps(object, source);
}
RESOLVES(cuGraphExecUpdate, _v2, 12000);

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
    struct object *object;
    struct queue queue;
    ENTER_WORK();
    TRY(object_find(GRAPH_EXEC, exec, &object));
    TRY(stream_queue(stream, &queue));
    TRY(capture_refuse_on(queue.stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    for (const struct step *step = object->data; step->node_id; step++)
        TRY(work_submit(&queue, &step->work));
    return CUDA_SUCCESS;
}

static CUresult replace_step(CUgraphExec exec, CUgraphNode node, const struct work *work) {
    struct object *object, *source;
    TRY(object_find(GRAPH_EXEC, exec, &object));
    TRY(object_find(GRAPH_NODE, node, &source));
    for (struct step *step = object->data; step->node_id; step++)
        if (step->node_id == source->id)
            step->work = *work;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec exec, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS *parameters) {
    struct object *object;
    struct work work;
    ENTER_WORK();
    TRY(object_find(GRAPH_EXEC, exec, &object));
    TRY(node_kernel(parameters, &work));
    return replace_step(exec, node, &work);
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS *parameters) {
    ENTER_WORK();
    REQUIRE(parameters && parameters->fn);
    return replace_step(
        exec, node, &(struct work){.host_function = parameters->fn, .data = parameters->userData});
}
RESOLVES(cuGraphExecHostNodeSetParams, , 10020);

CUresult cuGraphExecDestroy(CUgraphExec exec) {
    ENTER_WORK();
    TRY(capture_refuse_unsafe());
    return object_destroy(GRAPH_EXEC, exec);
}
