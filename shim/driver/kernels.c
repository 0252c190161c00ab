#include "shim/driver/kernels.h"

#include "shim/driver/driver.h"

#include <cuda.h>

const char *query_kernel_name(uintptr_t handle, bool is_function) {
    const char *name = NULL;
    for (int tries = 0; handle && tries < 2; tries++, is_function = !is_function)
        if (!DRIVER_AS(is_function ? ENTRY_cuFuncGetName : ENTRY_cuKernelGetName, const char **,
                       uintptr_t)(&name, handle))
            return name;
    return NULL;
}

size_t query_parameter_layout(uintptr_t handle, bool is_function, union layout_room *room) {
    struct parameter_layout *layout = &room->layout;
    layout->count = layout->size = 0;
    for (int tries = 0; tries < 2 && !layout->count; tries++, is_function = !is_function) {
        enum entry entry = is_function ? ENTRY_cuFuncGetParamInfo : ENTRY_cuKernelGetParamInfo;
        size_t offset, size;
        while (layout->count < MAX_KERNEL_PARAMETERS &&
               !DRIVER_AS(entry, uintptr_t, size_t, size_t *, size_t *)(handle, layout->count,
                                                                        &offset, &size) &&
               offset + size <= MAX_ARGUMENT_BYTES) {
            layout->parameters[layout->count].offset = (uint16_t)offset;
            layout->parameters[layout->count++].size = (uint16_t)size;
            layout->size = (uint16_t)(offset + size);
        }
    }
    return sizeof *layout + layout->count * sizeof *layout->parameters;
}

bool query_stream_is_blocking(uintptr_t stream) {
    unsigned flags;
    return !DRIVER_AS(ENTRY_cuStreamGetFlags, uintptr_t, unsigned *)(stream, &flags) &&
           !(flags & CU_STREAM_NON_BLOCKING);
}

uintptr_t query_captured_graph(uintptr_t stream) {
    CUstreamCaptureStatus status;
    uintptr_t graph = 0;
    return !DRIVER_AS(ENTRY_cuStreamGetCaptureInfo_v2, uintptr_t, CUstreamCaptureStatus *, void *,
                      uintptr_t *, void *, void *)(stream, &status, NULL, &graph, NULL, NULL) &&
                   status == CU_STREAM_CAPTURE_STATUS_ACTIVE
               ? graph
               : 0;
}

bool query_is_capturing(uintptr_t stream) {
    CUstreamCaptureStatus status;
    return !DRIVER_AS(ENTRY_cuStreamIsCapturing, uintptr_t, CUstreamCaptureStatus *)(stream,
                                                                                     &status) &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* Unlike its singular, this call succeeds for memory that CUDA has never heard of. */
bool query_is_host_memory(uintptr_t pointer) {
    unsigned type = CU_MEMORYTYPE_DEVICE;
    int attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    void *answer = &type;
    return !DRIVER_AS(ENTRY_cuPointerGetAttributes, unsigned, int *, void **,
                      uintptr_t)(1, &attribute, &answer, pointer) &&
           (!type || type == CU_MEMORYTYPE_HOST);
}

size_t query_allocation_size(uintptr_t pointer) {
    size_t size = 0;
    int attribute = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
    void *answer = &size;
    return DRIVER_AS(ENTRY_cuPointerGetAttributes, unsigned, int *, void **,
                     uintptr_t)(1, &attribute, &answer, pointer)
               ? 0
               : size;
}
