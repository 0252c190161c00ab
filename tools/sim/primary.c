/* Primary contexts. The unsuffixed release and reset, which the runtime calls, differ from _v2. */
#include "tools/sim/contexts.h"
#include "tools/sim/devices.h"

static CUcontext primaries[MAX_DEVICES];

static CUresult find_primary(CUdevice device, CUcontext *primary) {
    REQUIRE_DEVICE(device);
    if (!primaries[device])
        TRY(context_new(PRIMARY, device, &primaries[device]));
    *primary = primaries[device];
    return CUDA_SUCCESS;
}

CUresult primary_retain(CUdevice device, CUcontext *primary) {
    TRY(find_primary(device, primary));
    if (!(*primary)->alive) {
        REFUSE(fault_seen(), CUDA_ERROR_DEVICE_UNAVAILABLE);
        TRY(device_charge_context(device));
        context_begin(*primary);
    }
    (*primary)->references++;
    return CUDA_SUCCESS;
}

void primary_drop_reference(CUcontext primary) {
    if (primary->references > 0)
        primary->references--;
    if (primary->references == 0 && primary->green_count == 0 && primary->alive)
        context_end(primary);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *primary, CUdevice device) {
    ENTER_LOCKED();
    REQUIRE(primary);
    return primary_retain(device, primary);
}

static CUresult release(CUdevice device, CUresult without_reference) {
    CUcontext primary;
    TRY(find_primary(device, &primary));
    if (primary->references == 0)
        return without_reference;
    if (primary->references == 1 && primary->green_count > 0)
        return CUDA_ERROR_NOT_PERMITTED;
    primary_drop_reference(primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    ENTER_LOCKED();
    return release(device, CUDA_ERROR_INVALID_CONTEXT);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    ENTER_LOCKED();
    return release(device, CUDA_SUCCESS);
}

static CUresult reset(CUdevice device, bool drops_reference) {
    CUcontext primary;
    TRY(find_primary(device, &primary));
    if (primary->green_count > 0)
        return CUDA_ERROR_NOT_PERMITTED;
    if (primary->alive)
        context_end(primary);
    if (drops_reference)
        primary_drop_reference(primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    ENTER_LOCKED();
    return reset(device, false);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    ENTER_LOCKED();
    return reset(device, true);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
    ENTER_LOCKED();
    REQUIRE(flags && active);
    REQUIRE_DEVICE(device);
    CUcontext primary = primaries[device];
    *flags = primary ? primary->flags : 0;
    *active = primary && primary->alive;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
    CUcontext primary;
    ENTER_LOCKED();
    TRY(find_primary(device, &primary));
    primary->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
    CUcontext primary;
    ENTER_LOCKED();
    TRY(find_primary(device, &primary));
    REFUSE(primary->alive, CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE);
    primary->flags = flags;
    return CUDA_SUCCESS;
}
RESOLVES(cuDevicePrimaryCtxSetFlags, , 7000);

CUresult cuCtxSetFlags(unsigned flags) {
    CUcontext context;
    ENTER_LOCKED();
    TRY(context_current(&context));
    context->flags = flags;
    return CUDA_SUCCESS;
}
RESOLVES(cuCtxSetFlags, , 12010);
