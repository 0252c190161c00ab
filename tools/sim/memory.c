/* Plain, managed, pitched and pinned memory. */
#include "tools/sim/memory.h"

#include "tools/sim/devices.h"

#include <string.h>
#include <sys/mman.h>

enum {
    PITCH_ALIGNMENT = 512
};

#define MAX_HOST_BYTES ((size_t)1 << 40)

static void unmap(struct object *object) {
    if (object->memory)
        munmap(object->memory, object->size);
    device_refund(object->device, object->charged);
}

CUresult allocation_new(enum object_kind kind, CUcontext owner, CUdevice device, size_t size,
                        size_t charged, struct object **object) {
    TRY(object_new(kind, owner, NULL, object));
    (*object)->device = device;
    (*object)->on_free = unmap;
    if (device_charge(device, charged) == CUDA_SUCCESS) {
        (*object)->charged = charged;
        void *memory = size ? mmap(NULL, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                            : NULL;
        if (memory != MAP_FAILED) {
            (*object)->memory = memory;
            (*object)->size = size;
            return CUDA_SUCCESS;
        }
    }
    object_free(*object);
    return driver_fail(CUDA_ERROR_OUT_OF_MEMORY);
}

static struct object *holding(CUdeviceptr address, size_t size, bool reserved) {
    for (struct object *object = NULL; (object = object_next(object));) {
        size_t offset = address - (CUdeviceptr)object->memory;
        if (object->memory && offset < object->size && size <= object->size - offset &&
            reserved == (object->kind == RESERVATION))
            return object;
    }
    return NULL;
}

struct object *allocation_holding(CUdeviceptr address, size_t size) {
    return holding(address, size, false);
}

struct object *reservation_holding(CUdeviceptr address, size_t size) {
    return holding(address, size, true);
}

/* `address` points to a CUdeviceptr or a host pointer. */
static CUresult allocate(enum object_kind kind, size_t size, void *address) {
    CUcontext context;
    struct object *object;
    TRY(context_current(&context));
    REQUIRE(address && size > 0);
    TRY(capture_refuse_unsafe());
    REFUSE(size > MAX_HOST_BYTES, CUDA_ERROR_OUT_OF_MEMORY);
    TRY(allocation_new(kind, context->sharing, context->device, size,
                       kind == DEVICE_ALLOCATION ? size : 0, &object));
    memcpy(address, &object->memory, sizeof object->memory);
    return CUDA_SUCCESS;
}

static CUresult release(CUdeviceptr address, bool pinned) {
    if (!address)
        return CUDA_SUCCESS;
    struct object *object = allocation_holding(address, 1);
    REQUIRE(object && (CUdeviceptr)object->memory == address);
    REQUIRE(pinned ? object->kind == PINNED_ALLOCATION
                   : object->kind == DEVICE_ALLOCATION || object->kind == MANAGED_ALLOCATION ||
                         object->kind == POOL_ALLOCATION);
    if (object->kind == POOL_ALLOCATION)
        pool_take_back(object);
    object_free(object);
    return CUDA_SUCCESS;
}

/* A free waits for the context's work. */
static CUresult release_when_idle(CUdeviceptr address, bool pinned) {
    CUcontext context;
    TRY(context_current(&context));
    TRY(capture_refuse_unsafe());
    TRY(work_wait(context->sharing->done));
    return release(address, pinned);
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    ENTER_WORK();
    return allocate(DEVICE_ALLOCATION, size, address);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                            unsigned element_bytes) {
    ENTER_WORK();
    REQUIRE(pitch && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16));
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    return allocate(DEVICE_ALLOCATION, *pitch * height, address);
}
RESOLVES(cuMemAllocPitch, _v2, 3020);

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
    ENTER_WORK();
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate(MANAGED_ALLOCATION, size, address);
}
RESOLVES(cuMemAllocManaged, , 6000);

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    (void)flags;
    ENTER_WORK();
    return allocate(PINNED_ALLOCATION, size, address);
}

CUresult cuMemAllocHost_v2(void **address, size_t size) {
    return cuMemHostAlloc(address, size, 0);
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *host, unsigned flags) {
    ENTER_WORK();
    REQUIRE(address && flags == 0 && allocation_holding((CUdeviceptr)host, 1));
    *address = (CUdeviceptr)host;
    return CUDA_SUCCESS;
}
RESOLVES(cuMemHostGetDevicePointer, _v2, 3020);

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *size, CUdeviceptr address) {
    ENTER_WORK();
    const struct object *object = allocation_holding(address, 1);
    REFUSE(!object, CUDA_ERROR_NOT_FOUND);
    if (base)
        *base = (CUdeviceptr)object->memory;
    if (size)
        *size = object->size;
    return CUDA_SUCCESS;
}
RESOLVES(cuMemGetAddressRange, _v2, 3020);

/* Memory that a capture frees stays, since its graph may run again. */
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    struct queue queue;
    ENTER_WORK();
    TRY(stream_queue(stream, &queue));
    TRY(work_submit(&queue, &(struct work){0}));
    return capture_holds(queue.stream) ? CUDA_SUCCESS : release(address, false);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER_WORK();
    return release_when_idle(address, false);
}

CUresult cuMemFreeHost(void *address) {
    ENTER_WORK();
    return release_when_idle((CUdeviceptr)address, true);
}

CUresult cuMemHostRegister_v2(void *address, size_t size, unsigned flags) {
    CUcontext context;
    struct object *object;
    (void)flags;
    ENTER_WORK();
    TRY(context_current(&context));
    REQUIRE(address && size > 0);
    TRY(capture_refuse_unsafe());
    TRY(object_new(REGISTRATION, context->sharing, NULL, &object));
    object->memory = address;
    object->size = size;
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *address) {
    ENTER_WORK();
    struct object *object = allocation_holding((CUdeviceptr)address, 1);
    if (!object)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    REQUIRE(object->kind == REGISTRATION && object->memory == address);
    object_free(object);
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total) {
    CUcontext context;
    ENTER_WORK();
    REQUIRE(available && total);
    TRY(context_current(&context));
    *available = device_available(context->device);
    *total = device_total();
    return CUDA_SUCCESS;
}

static CUresult describe(const struct object *object, CUpointer_attribute attribute, void *value) {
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
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = object->kind == MANAGED_ALLOCATION;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = object->device;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        *(void **)value = object->kind == POOL_ALLOCATION ? object->parent : NULL;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    ENTER_WORK();
    return describe(allocation_holding(address, 1), attribute, value);
}

/* Unlike its singular, it succeeds for any address, and gives zeros for one that it does not know.
 */
// NOLINTNEXTLINE(readability-non-const-parameter): cuda.h fixes the signature
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address) {
    static const struct object unknown;
    ENTER_WORK();
    REQUIRE(attributes && values);
    const struct object *object = allocation_holding(address, 1);
    for (unsigned i = 0; i < count; i++) {
        TRY(describe(object ? object : &unknown, attributes[i], values[i]));
        if (!object && attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] = 0;
    }
    return CUDA_SUCCESS;
}
RESOLVES(cuPointerGetAttributes, , 7000);
