/* A stand-in for CUPTI's ID calls. Its version is 0, which tells reports that the IDs are not
 * real. Like the real one, it remembers each thread's last failure. */
#include "tools/sim/identify.h"

#include <cupti.h>
#include <time.h>

static __thread CUptiResult last_error;

static CUptiResult fail(CUptiResult result) {
    last_error = result;
    return result;
}

static CUptiResult get_id(void *handle, uint32_t *id, CUptiResult failure) {
    struct identity identity;
    if (!id)
        return fail(CUPTI_ERROR_INVALID_PARAMETER);
    if (stand_in_identify(handle, &identity) != CUDA_SUCCESS)
        return fail(failure);
    *id = identity.id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    if (!version)
        return fail(CUPTI_ERROR_INVALID_PARAMETER);
    *version = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *id) {
    return get_id(context, id, CUPTI_ERROR_INVALID_CONTEXT);
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *id) {
    struct identity identity;
    if (!id)
        return fail(CUPTI_ERROR_INVALID_PARAMETER);
    if (stand_in_identify(context, &identity) != CUDA_SUCCESS)
        return fail(CUPTI_ERROR_INVALID_DEVICE);
    *id = identity.device;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread,
                               uint32_t *id) {
    (void)context, (void)per_thread;
    return get_id(stream, id, CUPTI_ERROR_INVALID_STREAM);
}

CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id) {
    return get_id(graph, id, CUPTI_ERROR_INVALID_PARAMETER);
}

CUptiResult cuptiGetGraphExecId(CUgraphExec exec, uint32_t *id) {
    return get_id(exec, id, CUPTI_ERROR_INVALID_PARAMETER);
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id) {
    uint32_t narrow;
    if (!id || get_id(node, &narrow, CUPTI_ERROR_INVALID_PARAMETER) != CUPTI_SUCCESS)
        return fail(CUPTI_ERROR_INVALID_PARAMETER);
    *id = narrow;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetThreadIdType(CUpti_ActivityThreadIdType *type) {
    if (!type)
        return fail(CUPTI_ERROR_INVALID_PARAMETER);
    *type = CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    struct timespec now;
    if (!timestamp)
        return fail(CUPTI_ERROR_INVALID_PARAMETER);
    clock_gettime(CLOCK_REALTIME, &now);
    *timestamp = (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetAutoBoostState(CUcontext context, CUpti_ActivityAutoBoostState *state) {
    (void)context, (void)state;
    return fail(CUPTI_ERROR_NOT_SUPPORTED);
}

CUptiResult cuptiGetLastError(void) {
    CUptiResult result = last_error;
    last_error = CUPTI_SUCCESS;
    return result;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
    static const char *const names[] = {
        [CUPTI_SUCCESS] = "CUPTI_SUCCESS",
        [CUPTI_ERROR_INVALID_PARAMETER] = "CUPTI_ERROR_INVALID_PARAMETER",
        [CUPTI_ERROR_INVALID_DEVICE] = "CUPTI_ERROR_INVALID_DEVICE",
        [CUPTI_ERROR_INVALID_CONTEXT] = "CUPTI_ERROR_INVALID_CONTEXT",
        [CUPTI_ERROR_INVALID_STREAM] = "CUPTI_ERROR_INVALID_STREAM",
        [CUPTI_ERROR_NOT_SUPPORTED] = "CUPTI_ERROR_NOT_SUPPORTED",
    };
    if (!text || result >= sizeof names / sizeof *names || !names[result])
        return fail(CUPTI_ERROR_INVALID_PARAMETER);
    *text = names[result];
    return CUPTI_SUCCESS;
}

/* There is no subscriber or buffer to let go of. */
CUptiResult cuptiFinalize(void) {
    return CUPTI_SUCCESS;
}
