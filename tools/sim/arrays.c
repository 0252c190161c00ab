/* Arrays, and the texture and surface objects over them. An array's rows lie end to end. */
#include "tools/sim/memory.h"

#include <string.h>

static size_t element_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    switch (shape->Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return shape->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return shape->NumChannels * sizeof(uint16_t);
    default:
        return shape->NumChannels * sizeof(uint32_t);
    }
}

static CUresult create(enum object_kind kind, const CUDA_ARRAY3D_DESCRIPTOR *shape, void *handle) {
    CUcontext context;
    struct object *array;
    TRY(context_current(&context));
    REQUIRE(handle && shape && shape->Width > 0 && shape->NumChannels > 0);
    TRY(capture_refuse_unsafe());
    size_t size = element_bytes(shape) * shape->Width * (shape->Height ? shape->Height : 1) *
                  (shape->Depth ? shape->Depth : 1);
    TRY(allocation_new(kind, context->sharing, context->device, size, size, &array));
    memcpy(handle, &array, sizeof array);
    return CUDA_SUCCESS;
}

CUresult cuArray3DCreate_v2(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    ENTER_WORK();
    return create(ARRAY, shape, array);
}
RESOLVES(cuArray3DCreate, _v2, 3020);

CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape) {
    ENTER_WORK();
    REQUIRE(shape);
    return create(ARRAY,
                  &(CUDA_ARRAY3D_DESCRIPTOR){.Width = shape->Width,
                                             .Height = shape->Height,
                                             .Format = shape->Format,
                                             .NumChannels = shape->NumChannels},
                  array);
}
RESOLVES(cuArrayCreate, _v2, 3020);

CUresult cuArrayDestroy(CUarray array) {
    ENTER_WORK();
    return object_destroy(ARRAY, array);
}
RESOLVES(cuArrayDestroy, , 2000);

/* Every level is as large as the first, and only the first is charged. */
CUresult cuMipmappedArrayCreate(CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                                unsigned levels) {
    ENTER_WORK();
    REQUIRE(levels > 0);
    return create(MIPMAPPED_ARRAY, shape, array);
}
RESOLVES(cuMipmappedArrayCreate, , 5000);

CUresult cuMipmappedArrayGetLevel(CUarray *level, CUmipmappedArray array, unsigned index) {
    struct object *parent;
    (void)index;
    ENTER_WORK();
    REQUIRE(level);
    TRY(object_find(MIPMAPPED_ARRAY, array, &parent));
    TRY(object_new(ARRAY, parent->owner, parent, level));
    object_slot(*level)->memory = parent->memory;
    object_slot(*level)->size = parent->size;
    return CUDA_SUCCESS;
}
RESOLVES(cuMipmappedArrayGetLevel, , 5000);

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
    ENTER_WORK();
    return object_destroy(MIPMAPPED_ARRAY, array);
}
RESOLVES(cuMipmappedArrayDestroy, , 5000);

/* A copy to an array whose context has ended crashes the real driver. */
static CUresult array_bytes(CUarray handle, size_t offset, size_t size, void **bytes) {
    struct object *array = object_slot(handle);
    if (array && array->orphaned)
        driver_crash();
    TRY(object_find(ARRAY, handle, &array));
    REQUIRE(offset <= array->size && size <= array->size - offset);
    *bytes = array->memory + offset;
    return CUDA_SUCCESS;
}

static CUresult side_of_copy(CUmemorytype type, const void *host, CUdeviceptr device, CUarray array,
                             size_t offset, size_t size, void **bytes) {
    if (type == CU_MEMORYTYPE_ARRAY)
        return array_bytes(array, offset, size, bytes);
    REQUIRE(type == CU_MEMORYTYPE_HOST ? host != NULL
                                       : allocation_holding(device + offset, size) != NULL);
    *bytes = (char *)(type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device) + offset;
    return CUDA_SUCCESS;
}

/* Rows are taken to lie end to end on both sides. */
CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream) {
    struct queue queue;
    void *to, *from;
    ENTER_WORK();
    REQUIRE(copy);
    TRY(stream_queue(stream, &queue));
    size_t size = copy->WidthInBytes * copy->Height;
    TRY(side_of_copy(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstArray,
                     copy->dstXInBytes, size, &to));
    TRY(side_of_copy(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcArray,
                     copy->srcXInBytes, size, &from));
    TRY(work_submit(&queue, &(struct work){0}));
    memmove(to, from, size);
    return CUDA_SUCCESS;
}
RESOLVES(cuMemcpy2DAsync, _v2, 3020);

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy) {
    return cuMemcpy2DAsync_v2(copy, NULL);
}
RESOLVES(cuMemcpy2D, _v2, 3020);

CUresult cuMemcpyHtoA_v2(CUarray to, size_t offset, const void *from, size_t size) {
    return cuMemcpy2D_v2(&(CUDA_MEMCPY2D){.dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                          .dstArray = to,
                                          .dstXInBytes = offset,
                                          .srcMemoryType = CU_MEMORYTYPE_HOST,
                                          .srcHost = from,
                                          .WidthInBytes = size,
                                          .Height = 1});
}
RESOLVES(cuMemcpyHtoA, _v2, 3020);

CUresult cuMemcpyAtoH_v2(void *to, CUarray from, size_t offset, size_t size) {
    return cuMemcpy2D_v2(&(CUDA_MEMCPY2D){.dstMemoryType = CU_MEMORYTYPE_HOST,
                                          .dstHost = to,
                                          .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                                          .srcArray = from,
                                          .srcXInBytes = offset,
                                          .WidthInBytes = size,
                                          .Height = 1});
}
RESOLVES(cuMemcpyAtoH, _v2, 3020);

/* As on a GPU, such an object is a small number, which means something only in its context. The
 * number is kept in `flags`. */
static struct object *find_view(enum object_kind kind, CUcontext context,
                                unsigned long long number) {
    for (struct object *view = NULL; (view = object_next(view));)
        if (view->kind == kind && view->owner == context->sharing && view->flags == number)
            return view;
    return NULL;
}

static CUresult create_view(enum object_kind kind, const CUDA_RESOURCE_DESC *resource,
                            unsigned long long *number) {
    CUcontext context;
    struct object *object;
    TRY(context_current(&context));
    REQUIRE(number && resource);
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY)
        TRY(object_find(ARRAY, resource->res.array.hArray, &object));
    else if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        TRY(object_find(MIPMAPPED_ARRAY, resource->res.mipmap.hMipmappedArray, &object));
    else
        REQUIRE(allocation_holding(resource->res.linear.devPtr, 1));
    for (*number = 1; find_view(TEXTURE, context, *number) || find_view(SURFACE, context, *number);)
        ++*number;
    TRY(object_new(kind, context->sharing, NULL, &object));
    object->flags = (unsigned)*number;
    return CUDA_SUCCESS;
}

static CUresult destroy_view(enum object_kind kind, unsigned long long number) {
    CUcontext context;
    TRY(context_current(&context));
    struct object *view = find_view(kind, context, number);
    REQUIRE(view);
    object_free(view);
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view) {
    (void)view;
    ENTER_WORK();
    REQUIRE(sampling);
    return create_view(TEXTURE, resource, texture);
}
RESOLVES(cuTexObjectCreate, , 5000);

CUresult cuTexObjectDestroy(CUtexObject texture) {
    ENTER_WORK();
    return destroy_view(TEXTURE, texture);
}
RESOLVES(cuTexObjectDestroy, , 5000);

CUresult cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource) {
    ENTER_WORK();
    return create_view(SURFACE, resource, surface);
}
RESOLVES(cuSurfObjectCreate, , 5000);

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
    ENTER_WORK();
    return destroy_view(SURFACE, surface);
}
RESOLVES(cuSurfObjectDestroy, , 5000);
