#include "tests/programs/libraries/neighbour.h"

#include "tests/programs/common/program.h"

static CUcontext primary, held;
static CUstream handle[2];

void neighbour_create(CUcontext *context) {
    MUST(cuCtxCreate(context, NULL, 0, 0)); /* @lib_created */
}

void neighbour_retain(void) {
    MUST(cuDevicePrimaryCtxRetain(&primary, 0)); /* @lib_retained */
}

CUresult neighbour_release(void) {
    return cuDevicePrimaryCtxRelease(0); /* @lib_released */
}

CUstream neighbour_stream(void) {
    CUstream stream;
    MUST(cuStreamCreate(&stream, 0)); /* @lib_made */
    return stream;
}

CUstream neighbour_green_stream(CUgreenCtx green) {
    CUstream stream;
    MUST(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0)); /* @lib_made */
    return stream;
}

CUdeviceptr neighbour_allocate_from_pool(size_t bytes) {
    CUdeviceptr memory;
    MUST(cuMemAllocAsync(&memory, bytes, NULL));
    return memory;
}

CUdeviceptr neighbour_allocate(size_t bytes) {
    CUdeviceptr memory;
    MUST(cuMemAlloc(&memory, bytes)); /* @lib_allocated */
    return memory;
}

void neighbour_upload(CUdeviceptr to, unsigned value) {
    MUST(cuMemcpyHtoD(to, &value, sizeof value));
}

CUresult neighbour_launch(CUfunction kernel, unsigned long long value) {
    void *values[] = {&value};
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, values, NULL); /* @lib_launched */
}

static void set_device(CUdevice device) {
    if (!primary)
        MUST(cuDevicePrimaryCtxRetain(&primary, device));
    MUST(cuCtxSetCurrent(primary)); /* @lib_set */
}

void neighbour_borrow_device(void) {
    CUdevice saved;
    MUST(cuCtxGetDevice(&saved));
    set_device(0);
    MUST(cuCtxSynchronize());
    set_device(saved);
}

void neighbour_borrow_politely(void) {
    CUcontext saved;
    MUST(cuCtxGetCurrent(&saved));
    set_device(0);
    MUST(cuCtxSynchronize());
    MUST(cuCtxSetCurrent(saved));
}

void neighbour_work_under(CUcontext context) {
    MUST(cuCtxPushCurrent(context));
    MUST(cuCtxSynchronize());
    MUST(cuCtxPopCurrent(&context));
}

void neighbour_call_back_under(CUcontext context, void (*function)(void)) {
    CUcontext saved;
    MUST(cuCtxGetCurrent(&saved));
    MUST(cuCtxSetCurrent(context));
    function();
    MUST(cuCtxSetCurrent(saved));
}

void neighbour_open_handle(void) {
    for (CUdevice device = 0; device < 2; device++) {
        CUcontext context;
        MUST(cuDevicePrimaryCtxRetain(&context, device));
        MUST(cuCtxPushCurrent(context));
        handle[device] = neighbour_stream();
        MUST(cuCtxPopCurrent(&context));
    }
}

CUresult neighbour_use_handle(CUdevice device) {
    return cuStreamSynchronize(handle[device]); /* @lib_used */
}

void neighbour_hold_until_unload(void) {
    CUcontext popped;
    neighbour_create(&held);
    MUST(cuCtxPopCurrent(&popped));
    for (int i = 0; i < 2; i++)
        neighbour_retain();
}
__attribute__((destructor)) static void unload(void) {
    if (!held)
        return;
    SHOW(cuCtxDestroy(held)); /* @lib_refused */
    for (int i = 0; i < 2; i++)
        SHOW(neighbour_release());
}
