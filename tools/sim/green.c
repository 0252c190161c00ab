/* Green contexts and the SM partitions that they are made from. */
#include "tools/sim/contexts.h"
#include "tools/sim/devices.h"
#include "tools/sim/work.h"

#include <stdint.h>

enum {
    SM_GRANULE = 8
};

/* A resource is a run of SMs. Where it starts is kept in the driver's private bytes. */
static CUdevResource sm_resource(unsigned first, unsigned count) {
    return (CUdevResource){.type = CU_DEV_RESOURCE_TYPE_SM,
                           ._internal_padding = {(unsigned char)first},
                           .sm.smCount = count};
}

static unsigned first_sm(const CUdevResource *resource) {
    return resource->_internal_padding[0];
}

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type) {
    ENTER();
    REQUIRE(resource && type == CU_DEV_RESOURCE_TYPE_SM);
    REQUIRE_DEVICE(device);
    *resource = sm_resource(0, SM_COUNT);
    return CUDA_SUCCESS;
}

CUresult cuDevSmResourceSplitByCount(CUdevResource *groups, unsigned *group_count,
                                     const CUdevResource *input, CUdevResource *remaining,
                                     unsigned flags, unsigned minimum) {
    (void)flags;
    ENTER();
    REQUIRE(group_count && input && minimum <= input->sm.smCount);
    unsigned first = first_sm(input), total = input->sm.smCount;
    unsigned size = minimum ? (minimum + SM_GRANULE - 1) / SM_GRANULE * SM_GRANULE : SM_GRANULE;
    if (!groups || *group_count > total / size)
        *group_count = total / size;
    for (unsigned i = 0; groups && i < *group_count; i++)
        groups[i] = sm_resource(first + i * size, size);
    if (remaining)
        *remaining = sm_resource(first + *group_count * size, total - *group_count * size);
    return CUDA_SUCCESS;
}

/* Descriptors are never freed, so one is just a serial number, its first SM and its SM count. */
CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *descriptor, CUdevResource *resources,
                                   unsigned count) {
    ENTER();
    REQUIRE(descriptor && resources && count > 0);
    static atomic_uintptr_t serial;
    uintptr_t sm_count = 0;
    for (unsigned i = 0; i < count; i++)
        sm_count += resources[i].sm.smCount;
    *descriptor = (CUdevResourceDesc)(++serial << 32 | first_sm(resources) << 16 | sm_count);
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxCreate(CUgreenCtx *handle, CUdevResourceDesc descriptor, CUdevice device,
                          unsigned flags) {
    CUcontext primary, green;
    ENTER_LOCKED();
    REQUIRE(handle && descriptor && (flags & CU_GREEN_CTX_DEFAULT_STREAM));
    TRY(primary_retain(device, &primary));
    CUresult result = context_new(GREEN, device, &green);
    if (result != CUDA_SUCCESS) {
        primary_drop_reference(primary);
        return result;
    }
    primary->green_count++;
    green->sharing = primary;
    green->first_sm = (uint16_t)((uintptr_t)descriptor >> 16);
    green->sm_count = (uint16_t)(uintptr_t)descriptor;
    context_begin(green);
    *handle = (CUgreenCtx)green;
    return CUDA_SUCCESS;
}

static CUresult find_green(CUgreenCtx handle, CUresult (*check)(CUcontext), CUcontext *green) {
    *green = (CUcontext)handle;
    if (!context_is_handle(handle) || (*green)->kind != GREEN)
        return CUDA_ERROR_INVALID_CONTEXT;
    return check(*green);
}

CUresult cuGreenCtxDestroy(CUgreenCtx handle) {
    CUcontext green;
    ENTER_LOCKED();
    TRY(find_green(handle, context_check, &green));
    context_end(green);
    green->sharing->green_count--;
    primary_drop_reference(green->sharing);
    return CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx handle) {
    CUcontext green;
    ENTER_LOCKED();
    REQUIRE(context);
    TRY(find_green(handle, context_check, &green));
    green->unconverted = false;
    *context = green;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxGetId(CUgreenCtx handle, unsigned long long *id) {
    CUcontext green;
    ENTER_LOCKED();
    REQUIRE(id);
    TRY(find_green(handle ? handle : (CUgreenCtx)stack_top(), context_check_query, &green));
    *id = green->id;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxGetDevResource(CUgreenCtx handle, CUdevResource *resource,
                                  CUdevResourceType type) {
    CUcontext green;
    ENTER_LOCKED();
    REQUIRE(resource && type == CU_DEV_RESOURCE_TYPE_SM);
    TRY(find_green(handle, context_check_query, &green));
    *resource = sm_resource(green->first_sm, green->sm_count);
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxStreamCreate(CUstream *stream, CUgreenCtx handle, unsigned flags, int priority) {
    CUcontext green;
    (void)priority;
    ENTER_LOCKED();
    REQUIRE(stream && (flags & CU_STREAM_NON_BLOCKING));
    TRY(find_green(handle, context_check, &green));
    return stream_new(green, flags, stream);
}

CUresult cuCtxGetDevResource(CUcontext context, CUdevResource *resource, CUdevResourceType type) {
    ENTER_LOCKED();
    REQUIRE(resource && type == CU_DEV_RESOURCE_TYPE_SM);
    TRY(context_check_query(context));
    *resource = sm_resource(context->first_sm, context->sm_count);
    return CUDA_SUCCESS;
}
RESOLVES(cuCtxGetDevResource, , 12040);

CUresult cuGreenCtxRecordEvent(CUgreenCtx handle, CUevent event) {
    CUcontext green;
    ENTER_WORK();
    TRY(find_green(handle, context_check, &green));
    return event_record_context(green, event);
}
RESOLVES(cuGreenCtxRecordEvent, , 12040);

CUresult cuGreenCtxWaitEvent(CUgreenCtx handle, CUevent event) {
    CUcontext green;
    ENTER_WORK();
    TRY(find_green(handle, context_check, &green));
    return event_hold_context(green, event);
}
RESOLVES(cuGreenCtxWaitEvent, , 12040);
