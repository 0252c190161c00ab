/* Memory pools. A pool reserves device memory in chunks, and keeps what is freed until the next
 * wait, when it gives back what is above its release threshold. */
#include "tools/sim/devices.h"
#include "tools/sim/memory.h"

#include <stdlib.h>

enum {
    CHUNK = 32 << 20
};

/* The pool's object is charged what it has reserved. */
struct pool {
    cuuint64_t used, used_high, reserved_high, threshold;
};

static struct object *defaults[MAX_DEVICES], *chosen[MAX_DEVICES];
static bool freed_since_wait;

static CUresult pool_new(CUdevice device, struct object **object) {
    REQUIRE_DEVICE(device);
    TRY(allocation_new(POOL, NULL, device, 0, 0, object));
    (*object)->data = calloc(1, sizeof(struct pool));
    return (*object)->data ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult find_default(CUdevice device, struct object **object) {
    REQUIRE_DEVICE(device);
    if (!defaults[device])
        TRY(pool_new(device, &defaults[device]));
    *object = defaults[device];
    return CUDA_SUCCESS;
}

static CUresult find_current(CUdevice device, struct object **object) {
    TRY(find_default(device, object));
    if (chosen[device])
        *object = chosen[device];
    return CUDA_SUCCESS;
}

static size_t in_chunks(size_t bytes) {
    return (bytes + CHUNK - 1) / CHUNK * CHUNK;
}

static void trim(struct object *object, size_t keep) {
    const struct pool *pool = object->data;
    size_t needed = keep >= object->charged ? object->charged
                                            : in_chunks(keep > pool->used ? keep : pool->used);
    device_refund(object->device, object->charged - needed);
    object->charged = needed;
}

void pool_take_back(struct object *allocation) {
    if (!allocation->parent)
        return;
    struct pool *pool = allocation->parent->data;
    pool->used -= allocation->size;
    freed_since_wait = true;
}

void pools_release_spare(void) {
    for (struct object *object = NULL; freed_since_wait && (object = object_next(object));)
        if (object->kind == POOL)
            trim(object, ((const struct pool *)object->data)->threshold);
    freed_since_wait = false;
}

static CUresult allocate(struct object *object, const struct queue *queue, size_t size,
                         CUdeviceptr *address) {
    struct pool *pool = object->data;
    struct object *allocation;
    REQUIRE(address && size > 0);
    REFUSE(size > device_total(), CUDA_ERROR_OUT_OF_MEMORY);
    TRY(work_submit(queue, &(struct work){0}));
    if (!capture_holds(queue->stream))
        TRY(capture_refuse_unsafe());
    size_t needed = in_chunks(pool->used + size);
    if (needed > object->charged) {
        TRY(device_charge(object->device, needed - object->charged));
        object->charged = needed;
    }
    TRY(allocation_new(POOL_ALLOCATION, NULL, object->device, size, 0, &allocation));
    allocation->parent = object;
    pool->used += size;
    pool->used_high = pool->used > pool->used_high ? pool->used : pool->used_high;
    pool->reserved_high = needed > pool->reserved_high ? needed : pool->reserved_high;
    *address = (CUdeviceptr)allocation->memory;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream) {
    struct queue queue;
    struct object *object;
    ENTER_WORK();
    TRY(stream_queue(stream, &queue));
    TRY(find_current(queue.context->device, &object));
    return allocate(object, &queue, size, address);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                 CUstream stream) {
    struct queue queue;
    struct object *object;
    ENTER_WORK();
    TRY(stream_queue(stream, &queue));
    TRY(object_find(POOL, pool, &object));
    return allocate(object, &queue, size, address);
}
RESOLVES(cuMemAllocFromPoolAsync, , 11020);

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
    struct object *object;
    ENTER_WORK();
    REQUIRE(pool && properties);
    TRY(pool_new(properties->location.id, &object));
    *pool = (CUmemoryPool)object;
    return CUDA_SUCCESS;
}
RESOLVES(cuMemPoolCreate, , 11020);

/* What is still allocated stays, and is charged for itself. */
CUresult cuMemPoolDestroy(CUmemoryPool pool) {
    struct object *object;
    ENTER_WORK();
    TRY(object_find(POOL, pool, &object));
    REQUIRE(object != defaults[object->device]);
    if (chosen[object->device] == object)
        chosen[object->device] = NULL;
    for (struct object *left = NULL; (left = object_next(left));) {
        if (left->parent != object)
            continue;
        left->parent = NULL;
        left->charged = left->size;
        object->charged -= left->size;
    }
    object_free(object);
    return CUDA_SUCCESS;
}
RESOLVES(cuMemPoolDestroy, , 11020);

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) {
    struct object *object;
    ENTER_WORK();
    REQUIRE(pool);
    TRY(find_default(device, &object));
    *pool = (CUmemoryPool)object;
    return CUDA_SUCCESS;
}
RESOLVES(cuDeviceGetDefaultMemPool, , 11020);

CUresult cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device) {
    struct object *object;
    ENTER_WORK();
    REQUIRE(pool);
    TRY(find_current(device, &object));
    *pool = (CUmemoryPool)object;
    return CUDA_SUCCESS;
}
RESOLVES(cuDeviceGetMemPool, , 11020);

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
    ENTER_WORK();
    REQUIRE_DEVICE(device);
    return object_find(POOL, pool, &chosen[device]);
}
RESOLVES(cuDeviceSetMemPool, , 11020);

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep) {
    struct object *object;
    ENTER_WORK();
    TRY(object_find(POOL, pool, &object));
    TRY(capture_refuse_unsafe());
    trim(object, keep);
    return CUDA_SUCCESS;
}
RESOLVES(cuMemPoolTrimTo, , 11020);

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
    struct object *object;
    ENTER_WORK();
    REQUIRE(value);
    TRY(object_find(POOL, pool, &object));
    TRY(capture_refuse_unsafe());
    if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        ((struct pool *)object->data)->threshold = *(cuuint64_t *)value;
    return CUDA_SUCCESS;
}
RESOLVES(cuMemPoolSetAttribute, , 11020);

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    struct object *object;
    ENTER_WORK();
    TRY(object_find(POOL, handle, &object));
    TRY(capture_refuse_unsafe());
    const struct pool *pool = object->data;
    const cuuint64_t values[] = {
        [CU_MEMPOOL_ATTR_RELEASE_THRESHOLD] = pool->threshold,
        [CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = object->charged,
        [CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] = pool->reserved_high,
        [CU_MEMPOOL_ATTR_USED_MEM_CURRENT] = pool->used,
        [CU_MEMPOOL_ATTR_USED_MEM_HIGH] = pool->used_high,
    };
    REQUIRE(value && attribute >= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD &&
            attribute <= CU_MEMPOOL_ATTR_USED_MEM_HIGH);
    *(cuuint64_t *)value = values[attribute];
    return CUDA_SUCCESS;
}
RESOLVES(cuMemPoolGetAttribute, , 11020);
