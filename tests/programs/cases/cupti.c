/* Programs that ask CUPTI themselves, and print the IDs that the report must show. Their argument
 * is CUPTI's path. */
#include "tests/programs/common/steps.h"

#include <dlfcn.h>
#include <stdint.h>

static void *cupti_function(const char *name) {
    void *cupti = dlopen(argument(0), RTLD_NOW);
    MUST(!cupti);
    return dlsym(cupti, name);
}

static void show_id(const char *kind, const char *function, void *handle) {
    uint64_t id = 0; /* a 32-bit ID fills the low half */
    int (*get_id)(void *, uint64_t *) = cupti_function(function);
    MUST(get_id(handle, &id));
    printf("%s=%llu\n", kind, (unsigned long long)id);
}

static CUgraph capture_one_launch(CUfunction function) {
    CUgraph graph;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(launch(function, stream));
    MUST(cuStreamEndCapture(stream, &graph));
    return graph;
}

SCENARIO(cupti_contexts) {
    cupti_function("cuptiGetVersion");
    create_floating(&a);
    retain();
    create_green();
    show_id("created", "cuptiGetContextId", a);
    show_id("primary", "cuptiGetContextId", primary);
    show_id("green", "cuptiGetContextId", view);
    MUST(cuGreenCtxDestroy(green));
    MUST(cuDevicePrimaryCtxRelease(0));
    MUST(cuCtxDestroy(a));
}

SCENARIO(cupti_stream) {
    uint32_t id;
    int (*get_id)(CUcontext, CUstream, uint8_t, uint32_t *) = cupti_function("cuptiGetStreamIdEx");
    create(&b);
    create(&a);
    MUST(cuStreamCreate(&stream, 0));
    MUST(get_id(a, stream, 0, &id));
    printf("stream=%u\n", id);
    MUST(cuCtxDestroy(a));
    cuStreamSynchronize(stream);
    MUST(cuCtxDestroy(b));
}

SCENARIO(cupti_graph) {
    CUgraphExec exec;
    cupti_function("cuptiGetVersion");
    create(&b);
    create(&a);
    CUgraph graph = capture_one_launch(load_kernel());
    show_id("graph", "cuptiGetGraphId", graph);
    MUST(cuCtxDestroy(a));
    cuGraphInstantiate(&exec, graph, 0);
    MUST(cuCtxDestroy(b));
}

SCENARIO(cupti_graph_exec) {
    CUgraphExec exec;
    CUgraphNode node;
    size_t count = 1;
    cupti_function("cuptiGetVersion");
    create(&b);
    create(&a);
    CUDA_KERNEL_NODE_PARAMS parameters = {.func = load_kernel()};
    CUgraph graph = capture_one_launch(parameters.func);
    MUST(cuGraphGetNodes(graph, &node, &count));
    MUST(cuGraphInstantiate(&exec, graph, 0));
    show_id("graph exec", "cuptiGetGraphExecId", exec);
    show_id("graph node", "cuptiGetGraphNodeId", node);
    MUST(cuCtxDestroy(a));
    cuGraphExecKernelNodeSetParams(exec, node, &parameters);
    MUST(cuCtxDestroy(b));
}

SCENARIO(cupti_last_error) {
    int (*last_error)(void) = cupti_function("cuptiGetLastError");
    int (*get_version)(uint32_t *) = cupti_function("cuptiGetVersion");
    int (*finalize)(void) = cupti_function("cuptiFinalize");
    create(&a);
    SHOW(last_error());
    SHOW(get_version(NULL));
    create(&b);
    SHOW(last_error());
    SHOW(finalize());
    retain();
    SHOW(last_error());
    MUST(cuDevicePrimaryCtxRelease(0));
    MUST(cuCtxDestroy(b));
    MUST(cuCtxDestroy(a));
}
