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

static bool ask_pointer(uintptr_t address, CUpointer_attribute attribute, void *value) {
    return !DRIVER_AS(ENTRY_cuPointerGetAttribute, void *, int, uintptr_t)(value, attribute,
                                                                           address);
}

uintptr_t query_pool_of(uintptr_t address, unsigned *place) {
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

int64_t query_pool_reserved(uintptr_t pool) {
    int64_t bytes;
    return DRIVER_AS(ENTRY_cuMemPoolGetAttribute, uintptr_t, int,
                     int64_t *)(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes)
               ? -1
               : bytes;
}

bool query_stream_is_capturing(uintptr_t stream) {
    int status;
    return !DRIVER_AS(ENTRY_cuStreamIsCapturing, uintptr_t, int *)(stream, &status) &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
