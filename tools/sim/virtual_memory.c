/* Reserved addresses and the memory that is mapped there. The bytes belong to the reservation, so
 * two mappings of one handle do not see each other's. None of it has a context. */
#include "tools/sim/devices.h"
#include "tools/sim/memory.h"

enum {
    GRANULE = 2 << 20
};

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option) {
    (void)option;
    ENTER();
    REQUIRE(granularity && properties);
    *granularity = GRANULE;
    return CUDA_SUCCESS;
}
RESOLVES(cuMemGetAllocationGranularity, , 10020);

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
    struct object *object;
    (void)hint;
    ENTER_WORK();
    REQUIRE(address && size > 0 && size % GRANULE == 0 && (alignment & (alignment - 1)) == 0 &&
            flags == 0);
    TRY(allocation_new(RESERVATION, NULL, 0, size, 0, &object));
    *address = (CUdeviceptr)object->memory;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
    ENTER_WORK();
    struct object *object = reservation_holding(address, size);
    REQUIRE(object && object->size == size);
    object_free(object);
    return CUDA_SUCCESS;
}
RESOLVES(cuMemAddressFree, , 10020);

/* Physical memory counts its handles and mappings in `flags`, and lasts while it has either. */
static void drop_reference(struct object *physical) {
    if (--physical->flags == 0)
        object_free(physical);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
    struct object *object;
    ENTER_WORK();
    REQUIRE(handle && properties && size > 0 && size % GRANULE == 0 && flags == 0);
    bool on_device = properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
    CUdevice device = on_device ? properties->location.id : 0;
    REQUIRE_DEVICE(device);
    TRY(allocation_new(PHYSICAL_MEMORY, NULL, device, 0, on_device ? size : 0, &object));
    object->flags = 1;
    *handle = (CUmemGenericAllocationHandle)object;
    return CUDA_SUCCESS;
}
RESOLVES(cuMemCreate, , 10020);

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    struct object *object;
    ENTER_WORK();
    REQUIRE(object_find(PHYSICAL_MEMORY, (void *)handle, &object) == CUDA_SUCCESS);
    drop_reference(object);
    return CUDA_SUCCESS;
}
RESOLVES(cuMemRelease, , 10020);

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
    struct object *physical, *mapping;
    ENTER_WORK();
    REQUIRE(offset == 0 && flags == 0 && reservation_holding(address, size) &&
            !allocation_holding(address, 1));
    REQUIRE(object_find(PHYSICAL_MEMORY, (void *)handle, &physical) == CUDA_SUCCESS);
    TRY(object_new(MAPPING, NULL, physical, &mapping));
    physical->flags++;
    mapping->device = physical->device;
    mapping->memory = (char *)address;
    mapping->size = size;
    return CUDA_SUCCESS;
}
RESOLVES(cuMemMap, , 10020);

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
    ENTER_WORK();
    for (CUdeviceptr end = address + size; address < end;) {
        struct object *mapping = allocation_holding(address, 1);
        REQUIRE(mapping && mapping->kind == MAPPING && mapping->size <= end - address);
        address += mapping->size;
        drop_reference(mapping->parent);
        object_free(mapping);
    }
    return CUDA_SUCCESS;
}
RESOLVES(cuMemUnmap, , 10020);

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
                        size_t count) {
    ENTER_WORK();
    REQUIRE(access && count > 0 && allocation_holding(address, 1) &&
            reservation_holding(address, size));
    return CUDA_SUCCESS;
}
RESOLVES(cuMemSetAccess, , 10020);

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address) {
    ENTER_WORK();
    const struct object *mapping = allocation_holding((CUdeviceptr)address, 1);
    REQUIRE(handle && mapping && mapping->kind == MAPPING);
    mapping->parent->flags++;
    *handle = (CUmemGenericAllocationHandle)mapping->parent;
    return CUDA_SUCCESS;
}
RESOLVES(cuMemRetainAllocationHandle, , 11000);
