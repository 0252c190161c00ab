/* Modules, libraries and launches. No image is parsed and no kernel runs: only ownership counts. */
#include "tools/sim/devices.h"
#include "tools/sim/objects.h"

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    CUcontext context;
    ENTER_LOCKED();
    REQUIRE(module && image);
    TRY(context_current(&context));
    return object_new(MODULE, context->sharing, NULL, module);
}

CUresult cuModuleUnload(CUmodule module) {
    struct object *object;
    ENTER_LOCKED();
    TRY(object_find(MODULE, module, &object));
    return object->parent ? CUDA_ERROR_NOT_PERMITTED : object_destroy(MODULE, module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    struct object *parent;
    ENTER_LOCKED();
    REQUIRE(function && name);
    TRY(object_find(MODULE, module, &parent));
    return object_new(FUNCTION, parent->owner, parent, function);
}

/* Every module and library holds one kernel. */
static CUresult count_kernels(enum object_kind kind, const void *handle, unsigned *count) {
    struct object *object;
    REQUIRE(count);
    TRY(object_find(kind, handle, &object));
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module) {
    ENTER_LOCKED();
    return count_kernels(MODULE, module, count);
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned most, CUmodule module) {
    ENTER();
    return most ? cuModuleGetFunction(functions, module, "") : CUDA_SUCCESS;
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

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary library) {
    ENTER_LOCKED();
    return count_kernels(LIBRARY, library, count);
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned most, CUlibrary library) {
    ENTER();
    return most ? cuLibraryGetKernel(kernels, library, "") : CUDA_SUCCESS;
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library) {
    struct object *parent;
    CUcontext context;
    ENTER_LOCKED();
    REQUIRE(module);
    TRY(object_find(LIBRARY, library, &parent));
    TRY(context_current(&context));
    return object_new(MODULE, context->sharing, parent, module);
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

CUresult cuLaunchCooperativeKernelMultiDevice(CUDA_LAUNCH_PARAMS *list, unsigned count,
                                              unsigned flags) {
    (void)flags;
    ENTER_LOCKED();
    REQUIRE(list && count > 0 && device_exists((CUdevice)(count - 1)));
    for (unsigned i = 0; i < count; i++)
        TRY(launch(list[i].function, list[i].hStream));
    return CUDA_SUCCESS;
}
