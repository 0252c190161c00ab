/* The slots, created contexts, and the queries that work on any kind. */
#include "tools/sim/contexts.h"

#include "tools/sim/capture.h"
#include "tools/sim/devices.h"

#include <stdint.h>

enum {
    MAX_CONTEXTS = 4096
};

static struct CUctx_st slots[MAX_CONTEXTS];
static size_t slots_used;
static CUcontext free_slots;
static unsigned long long last_id;

bool context_is_handle(const void *handle) {
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)slots;
    return offset < sizeof slots && offset % sizeof *slots == 0;
}

CUresult context_new(enum context_kind kind, CUdevice device, CUcontext *context) {
    CUcontext slot = free_slots;
    if (slot)
        free_slots = slot->next_free;
    else if (slots_used < MAX_CONTEXTS)
        slot = &slots[slots_used++];
    else
        return CUDA_ERROR_OUT_OF_MEMORY;
    slot->kind = kind;
    slot->device = device;
    slot->flags = slot->references = slot->green_count = 0;
    slot->first_sm = 0;
    slot->sm_count = SM_COUNT;
    slot->sharing = slot;
    slot->unconverted = kind == GREEN;
    *context = slot;
    return CUDA_SUCCESS;
}

void context_begin(CUcontext context) {
    context->id = ++last_id;
    context->alive = true;
    context->done = context->blocking_done = (struct moment){0};
}

void context_end(CUcontext context) {
    context->alive = false;
    objects_orphan(context);
    context->flags = 0;
    if (context->kind != GREEN)
        device_refund_context(context->device);
    if (context->kind != PRIMARY) {
        context->next_free = free_slots;
        free_slots = context;
    }
}

CUresult context_check(CUcontext context) {
    if (!context_is_handle(context))
        return CUDA_ERROR_INVALID_CONTEXT;
    return context->alive ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult context_check_query(CUcontext context) {
    CUresult result = context_check(context);
    if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        driver_journal("asked about a dead context");
    return result;
}

static CUresult create(const char *function, CUcontext *context, unsigned flags, CUdevice device) {
    TRY(driver_enter(function));
    REQUIRE(context);
    REQUIRE_DEVICE(device);
    LOCK(function);
    TRY(fault_seen());
    TRY(device_charge_context(device));
    CUresult result = context_new(CREATED, device, context);
    if (result != CUDA_SUCCESS) {
        device_refund_context(device);
        return result;
    }
    (*context)->flags = flags;
    (*context)->references = 1;
    context_begin(*context);
    return stack_push(*context);
}

CUresult cuCtxCreate(CUcontext *context, unsigned flags, CUdevice device) {
    return create(__func__, context, flags, device);
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device) {
    return create(__func__, context, flags, device);
}

CUresult cuCtxCreate_v3(CUcontext *context, CUexecAffinityParam *affinity, int affinity_count,
                        unsigned flags, CUdevice device) {
    REQUIRE(affinity || affinity_count == 0);
    return create(__func__, context, flags, device);
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice device) {
    (void)parameters;
    return create(__func__, context, flags, device);
}

static CUresult check_created(CUcontext context) {
    REQUIRE(context);
    if (context_is_handle(context) && context->kind != CREATED)
        return CUDA_ERROR_INVALID_CONTEXT;
    return context_check(context);
}

static void destroy(CUcontext context) {
    if (stack_top() == context)
        stack_pop();
    context_end(context);
}

CUresult cuCtxDestroy_v2(CUcontext context) {
    ENTER_LOCKED();
    TRY(check_created(context));
    destroy(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext context) {
    return cuCtxDestroy_v2(context);
}

CUresult cuCtxAttach(CUcontext *context, unsigned flags) {
    ENTER_LOCKED();
    REQUIRE(context && flags == 0);
    TRY(context_current(context));
    if ((*context)->kind == CREATED)
        (*context)->references++;
    return CUDA_SUCCESS;
}

CUresult cuCtxDetach(CUcontext context) {
    ENTER_LOCKED();
    TRY(check_created(context));
    if (stack_top() != context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--context->references == 0)
        destroy(context);
    return CUDA_SUCCESS;
}

/* Queries take NULL for the current context. */
static CUresult resolve(CUcontext *context) {
    return *context ? context_check_query(*context) : context_current(context);
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
    ENTER_LOCKED();
    REQUIRE(id);
    TRY(resolve(&context));
    *id = context->id;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext context) {
    ENTER_LOCKED();
    REQUIRE(device);
    TRY(resolve(&context));
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    return cuCtxGetDevice_v2(device, NULL);
}

CUresult cuCtxGetFlags(unsigned *flags) {
    CUcontext context;
    ENTER_LOCKED();
    REQUIRE(flags);
    TRY(context_current(&context));
    *flags = context->flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
    ENTER_WORK();
    TRY(context ? context_check(context) : context_current(&context));
    TRY(capture_refuse_in_context(context));
    return work_wait(context->sharing->done);
}

CUresult cuCtxSynchronize(void) {
    return cuCtxSynchronize_v2(NULL);
}
