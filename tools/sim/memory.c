/* Allocations and copies. Device memory is mapped host memory, so data really moves. */
#include "tools/sim/devices.h"
#include "tools/sim/objects.h"

#include <string.h>
#include <sys/mman.h>

/* `address` points to a CUdeviceptr or a host pointer. */
static CUresult allocate(enum object_kind kind, CUstream stream, size_t size, void *address) {
    struct queue queue;
    struct object *object;
    TRY(stream_queue(stream, &queue));
    REQUIRE(address && size > 0);
    if (size > DEVICE_MEMORY)
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(object_new(kind, kind == POOL_ALLOCATION ? NULL : queue.context->sharing, NULL, &object));
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        object_free(object);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    object->memory = memory;
    object->size = size;
    memcpy(address, &memory, sizeof memory);
    return CUDA_SUCCESS;
}

static struct object *allocation_holding(CUdeviceptr address, size_t size) {
    for (struct object *object = NULL; (object = object_next(object));) {
        size_t offset = address - (CUdeviceptr)object->memory;
        if (offset < object->size && size <= object->size - offset)
            return object;
    }
    return NULL;
}

static CUresult release(CUdeviceptr address, bool pinned, CUstream stream) {
    struct queue queue;
    TRY(stream_queue(stream, &queue));
    if (!address)
        return CUDA_SUCCESS;
    struct object *object = allocation_holding(address, 1);
    REQUIRE(object && (CUdeviceptr)object->memory == address);
    REQUIRE(object->kind != REGISTRATION && pinned == (object->kind == PINNED_ALLOCATION));
    object_free(object);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    ENTER_LOCKED();
    return allocate(DEVICE_ALLOCATION, NULL, size, address);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream) {
    ENTER_LOCKED();
    return allocate(POOL_ALLOCATION, stream, size, address);
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    (void)flags;
    ENTER_LOCKED();
    return allocate(PINNED_ALLOCATION, NULL, size, address);
}

CUresult cuMemAllocHost_v2(void **address, size_t size) {
    return cuMemHostAlloc(address, size, 0);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    ENTER_LOCKED();
    return release(address, false, stream);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER_LOCKED();
    return release(address, false, NULL);
}

CUresult cuMemFreeHost(void *address) {
    ENTER_LOCKED();
    return release((CUdeviceptr)address, true, NULL);
}

CUresult cuMemHostRegister_v2(void *address, size_t size, unsigned flags) {
    CUcontext context;
    struct object *object;
    (void)flags;
    ENTER_LOCKED();
    TRY(context_current(&context));
    REQUIRE(address && size > 0);
    TRY(object_new(REGISTRATION, context->sharing, NULL, &object));
    object->memory = address;
    object->size = size;
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *address) {
    ENTER_LOCKED();
    struct object *object = allocation_holding((CUdeviceptr)address, 1);
    if (!object)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    REQUIRE(object->kind == REGISTRATION && object->memory == address);
    object_free(object);
    return CUDA_SUCCESS;
}

/* There is no virtual memory management, so a sound request is refused too. */
// NOLINTNEXTLINE(readability-non-const-parameter): cuda.h fixes the signature
CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
    (void)hint;
    ENTER();
    REQUIRE(address && size > 0 && (alignment & (alignment - 1)) == 0 && flags == 0);
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total) {
    CUcontext context;
    ENTER_LOCKED();
    REQUIRE(available && total);
    TRY(context_current(&context));
    *available = *total = DEVICE_MEMORY;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    ENTER_LOCKED();
    struct object *object = allocation_holding(address, 1);
    REQUIRE(value && object);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = object->owner;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(CUmemorytype *)value = object->kind == PINNED_ALLOCATION || object->kind == REGISTRATION
                                     ? CU_MEMORYTYPE_HOST
                                     : CU_MEMORYTYPE_DEVICE;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)value = object->id;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = (CUdeviceptr)object->memory;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = object->size;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

static CUresult check_device_range(CUdeviceptr address, size_t size, CUstream stream) {
    struct queue queue;
    TRY(stream_queue(stream, &queue));
    REQUIRE(allocation_holding(address, size));
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    ENTER_LOCKED();
    TRY(check_device_range(to, size, stream));
    memset((void *)to, value, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    ENTER_LOCKED();
    TRY(check_device_range(to, size, stream));
    memmove((void *)to, from, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_LOCKED();
    TRY(check_device_range(from, size, stream));
    memmove(to, (void *)from, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_LOCKED();
    TRY(check_device_range(to, size, stream));
    TRY(check_device_range(from, size, stream));
    memmove((void *)to, (void *)from, size);
    return CUDA_SUCCESS;
}

/* An address that is in no allocation is taken for pageable memory. */
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
    CUcontext context;
    ENTER_LOCKED();
    TRY(context_current(&context));
    REQUIRE(to && from);
    memmove((void *)to, (void *)from, size);
    return CUDA_SUCCESS;
}

/* One row, from device memory to device memory. */
CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER *copy) {
    ENTER_LOCKED();
    REQUIRE(copy && copy->Height == 1 && copy->Depth == 1);
    TRY(context_check(copy->srcContext));
    TRY(context_check(copy->dstContext));
    TRY(check_device_range(copy->srcDevice, copy->WidthInBytes, NULL));
    TRY(check_device_range(copy->dstDevice, copy->WidthInBytes, NULL));
    memmove((void *)copy->dstDevice, (void *)copy->srcDevice, copy->WidthInBytes);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t size) {
    return cuMemsetD8Async(to, value, size, NULL);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size) {
    return cuMemcpyHtoDAsync_v2(to, from, size, NULL);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size) {
    return cuMemcpyDtoHAsync_v2(to, from, size, NULL);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return cuMemcpyDtoDAsync_v2(to, from, size, NULL);
}
