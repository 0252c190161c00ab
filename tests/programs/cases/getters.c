/* Functions that come from elsewhere than cuModuleGetFunction. */
#include "tests/programs/common/steps.h"

#include <dlfcn.h>

static CUlibrary load_library(void) {
    CUlibrary library;
    MUST(cuLibraryLoadData(&library, EMPTY_KERNEL, NULL, NULL, 0, NULL, NULL, 0));
    return library;
}

SCENARIO(enumerated_function_outlives_context) {
    CUfunction function;
    create(&b);
    create(&a);
    MUST(cuModuleLoadData(&module, EMPTY_KERNEL));
    MUST(cuModuleEnumerateFunctions(&function, 1, module)); /* @made */
    SHOW(cuCtxDestroy(a));                                  /* @ended */
    SHOW(launch(function, NULL));                           /* @used */
    SHOW(cuCtxDestroy(b));
}

/* Both lists have room for two, and the driver leaves what was in the second place. */
SCENARIO(enumeration_leaves_spare_room) {
    CUfunction functions[2];
    CUkernel kernels[2];
    create(&b);
    create(&a);
    functions[1] = load_kernel(); /* @made */
    kernels[1] = (CUkernel)functions[1];
    pop();
    MUST(cuModuleLoadData(&module, EMPTY_KERNEL));
    MUST(cuModuleEnumerateFunctions(functions, 2, module));
    SHOW(cuCtxDestroy(a)); /* @ended */
    MUST(cuLibraryEnumerateKernels(kernels, 2, load_library()));
    SHOW(launch(functions[0], NULL));
    SHOW(launch(functions[1], NULL)); /* @used */
    SHOW(cuCtxDestroy(b));
}

/* The driver makes the node's function by itself, here at a dead one's address. */
SCENARIO(node_function_at_dead_address) {
    CUresult (*get)(CUgraphNode, CUgraphNodeParams *) = dlsym(RTLD_DEFAULT, "cuGraphNodeGetParams");
    CUgraph graph;
    CUgraphNode node;
    CUgraphNodeParams got;
    create(&b);
    create(&a);
    CUfunction dead = load_kernel();
    SHOW(cuCtxDestroy(a));

    CUDA_KERNEL_NODE_PARAMS given = {.ctx = b};
    MUST(cuLibraryGetKernel(&given.kern, load_library(), "nop"));
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphAddKernelNode(&node, graph, NULL, 0, &given));
    MUST(get(node, &got));
    MUST(got.kernel.func != dead);
    SHOW(launch(got.kernel.func, NULL));
    SHOW(cuCtxDestroy(b));
}
