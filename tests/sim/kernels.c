/* Modules, libraries and launches. No image is parsed and no kernel runs: only ownership counts. */
#include "tests/sim/objects.h"

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    CUcontext context;
    ENTER_LOCKED();
    REQUIRE(module && image);
    TRY(context_current(&context));
    return object_new(MODULE, context->sharing, NULL, module);
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER_LOCKED();
    return object_destroy(MODULE, module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    struct object *parent;
    ENTER_LOCKED();
    REQUIRE(function && name);
    TRY(object_find(MODULE, module, &parent));
    return object_new(FUNCTION, parent->owner, parent, function);
}

/* NOLINTBEGIN(readability-non-const-parameter): cuda.h fixes the signature. */
CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count) {
    ENTER_LOCKED();
    REQUIRE(library && image);
    REQUIRE((jit_count == 0 || (jit_options && jit_values)) && (count == 0 || (options && values)));
    return object_new(LIBRARY, NULL, NULL, library);
}
/* NOLINTEND(readability-non-const-parameter) */

CUresult cuLibraryUnload(CUlibrary library) {
    ENTER_LOCKED();
    return object_destroy(LIBRARY, library);
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
    struct object *parent;
    ENTER_LOCKED();
    REQUIRE(kernel && name);
    TRY(object_find(LIBRARY, library, &parent));
    return object_new(KERNEL, NULL, parent, kernel);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
    struct object *object;
    CUcontext context;
    ENTER_LOCKED();
    REQUIRE(function);
    TRY(object_find(KERNEL, kernel, &object));
    TRY(context_current(&context));
    return object_new(FUNCTION, context->sharing, object->parent, function);
}

static CUresult launch(CUfunction function, CUstream stream) {
    struct queue queue;
    TRY(stream_queue(stream, &queue));
    const struct object *code = object_slot(function);
    if (!code || !code->alive)
        return CUDA_ERROR_INVALID_HANDLE;
    if (code->kind != KERNEL && (code->kind != FUNCTION || code->owner != queue.context->sharing))
        return CUDA_ERROR_INVALID_HANDLE;
    CUgraphNode node;
    return queue.capture ? object_new(GRAPH_NODE, NULL, queue.capture, &node) : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
    (void)shared_bytes;
    ENTER_LOCKED();
    REQUIRE(grid_x && grid_y && grid_z && block_x && block_y && block_z && !(arguments && extra));
    return launch(function, stream);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra) {
    ENTER_LOCKED();
    REQUIRE(config && !(arguments && extra));
    return launch(function, config->hStream);
}
