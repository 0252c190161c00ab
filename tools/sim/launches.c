/* Every way to launch a kernel on a stream. */
#include "tools/sim/capture.h"
#include "tools/sim/devices.h"

enum {
    DEFAULT_SHARED_LIMIT = 48 << 10,
    MAX_BLOCK_SIDE = 1024,
    MAX_BLOCK_DEPTH = 64
};

/* What was set on a kernel's function in this context goes before what was set on the kernel. */
static bool allows_shared(const struct object *code, CUcontext context, unsigned bytes) {
    const struct object *function =
        object_named(FUNCTION, context->sharing, code->parent, code->text);
    const struct object *kernel = object_named(KERNEL, NULL, code->parent, code->text);
    int limit = function && function->shared_limit ? function->shared_limit
                : kernel                           ? kernel->shared_limit
                                                   : 0;
    return bytes <= (unsigned)limit;
}

static CUresult launch(CUfunction function, CUstream stream, unsigned shared_bytes,
                       void **arguments, void **extra) {
    struct queue queue;
    struct work work;
    REQUIRE(!(arguments && extra));
    TRY(stream_queue(stream, &queue));
    struct object *code = object_slot(function);
    REFUSE(!code || !code->alive, CUDA_ERROR_INVALID_HANDLE);
    REFUSE(code->kind != KERNEL &&
               (code->kind != FUNCTION || code->owner != queue.context->sharing),
           CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(shared_bytes <= DEFAULT_SHARED_LIMIT ||
            allows_shared(code, queue.context, shared_bytes));
    kernel_work(code, arguments, extra, &work);
    return work_submit(&queue, &work);
}

/* A launch that is refused for its shape also invalidates its stream's capture. */
static CUresult check_block(unsigned x, unsigned y, unsigned z, CUstream stream) {
    REQUIRE(x && y && z);
    if (x <= MAX_BLOCK_SIDE && y <= MAX_BLOCK_SIDE && z <= MAX_BLOCK_DEPTH)
        return CUDA_SUCCESS;
    capture_refuse_on(object_slot(stream), CUDA_ERROR_INVALID_VALUE);
    return driver_fail_because(CUDA_ERROR_INVALID_VALUE,
                               "One or more of block dimensions exceeds its limit");
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
    ENTER_WORK();
    REQUIRE(grid_x && grid_y && grid_z);
    TRY(check_block(block_x, block_y, block_z, stream));
    return launch(function, stream, shared_bytes, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void **arguments) {
    ENTER_WORK();
    REQUIRE(grid_x && grid_y && grid_z);
    TRY(check_block(block_x, block_y, block_z, stream));
    return launch(function, stream, shared_bytes, arguments, NULL);
}
RESOLVES(cuLaunchCooperativeKernel, , 9000);

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra) {
    ENTER_WORK();
    REQUIRE(config);
    return launch(function, config->hStream, config->sharedMemBytes, arguments, extra);
}

CUresult cuLaunchCooperativeKernelMultiDevice(CUDA_LAUNCH_PARAMS *list, unsigned count,
                                              unsigned flags) {
    (void)flags;
    ENTER_WORK();
    REQUIRE(list && count > 0 && device_exists((CUdevice)(count - 1)));
    for (unsigned i = 0; i < count; i++)
        TRY(launch(list[i].function, list[i].hStream, list[i].sharedMemBytes, list[i].kernelParams,
                   NULL));
    return CUDA_SUCCESS;
}
