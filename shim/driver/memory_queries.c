#include "shim/driver/memory_queries.h"

#include "shim/driver/driver.h"

#include <cuda.h>
#include <string.h>

void query_uuid(int ordinal, unsigned char uuid[UUID_SIZE]) {
    if (DRIVER_AS(ENTRY_cuDeviceGetUuid_v2, unsigned char *, int)(uuid, ordinal) &&
        DRIVER_AS(ENTRY_cuDeviceGetUuid, unsigned char *, int)(uuid, ordinal))
        memset(uuid, 0, UUID_SIZE);
}

bool query_free_memory(int64_t *available, int64_t *total) {
    return !DRIVER_AS(ENTRY_cuMemGetInfo_v2, int64_t *, int64_t *)(available, total);
}

/* Another thread may begin a capture at any moment, which these calls would break if this thread
 * were in its default mode. */
static bool exchange_capture_mode(int *mode) {
    return !DRIVER_AS(ENTRY_cuThreadExchangeStreamCaptureMode, int *)(mode);
}

static bool ask_pointer(uintptr_t address, CUpointer_attribute attribute, void *value) {
    return !DRIVER_AS(ENTRY_cuPointerGetAttribute, void *, int, uintptr_t)(value, attribute,
                                                                           address);
}

static uintptr_t ask_pool_of(uintptr_t address, unsigned *place) {
    uintptr_t pool = 0;
    unsigned type = 0, managed = 0, ordinal = MAX_DEVICES;
    if (!ask_pointer(address, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, &pool))
        return 0;
    if (ask_pointer(address, CU_POINTER_ATTRIBUTE_IS_MANAGED, &managed) && managed)
        *place = PLACE_MANAGED;
    else if (ask_pointer(address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, &type) &&
             type == CU_MEMORYTYPE_HOST)
        *place = PLACE_PINNED;
    else if (ask_pointer(address, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, &ordinal) &&
             ordinal < MAX_DEVICES)
        *place = ordinal;
    else
        return 0;
    return pool;
}

uintptr_t query_pool_of(uintptr_t address, unsigned *place) {
    int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!exchange_capture_mode(&mode))
        return 0;
    uintptr_t pool = ask_pool_of(address, place);
    exchange_capture_mode(&mode);
    return pool;
}

int64_t query_pool_reserved(uintptr_t pool) {
    int64_t bytes;
    int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!exchange_capture_mode(&mode))
        return -1;
    int result = DRIVER_AS(ENTRY_cuMemPoolGetAttribute, uintptr_t, int,
                           int64_t *)(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes);
    exchange_capture_mode(&mode);
    return result ? -1 : bytes;
}

uintptr_t query_default_pool(int ordinal) {
    uintptr_t pool;
    int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!exchange_capture_mode(&mode))
        return 0;
    int result = DRIVER_AS(ENTRY_cuDeviceGetDefaultMemPool, uintptr_t *, int)(&pool, ordinal);
    exchange_capture_mode(&mode);
    return result ? 0 : pool;
}

uintptr_t pin_for_device(void *memory, size_t size) {
    uintptr_t on_device;
    int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!exchange_capture_mode(&mode))
        return 0;
    bool failed = DRIVER_AS(ENTRY_cuMemHostRegister_v2, void *, size_t,
                            unsigned)(memory, size, CU_MEMHOSTREGISTER_DEVICEMAP) ||
                  DRIVER_AS(ENTRY_cuMemHostGetDevicePointer_v2, uintptr_t *, void *,
                            unsigned)(&on_device, memory, 0);
    exchange_capture_mode(&mode);
    return failed ? 0 : on_device;
}
