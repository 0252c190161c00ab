#include "shim/driver/demands.h"

#include <cuda.h>

/* CUarray_format, by number since older headers lack the newer names. */
static const struct {
    unsigned first, last, bits;
    bool per_channel;
} formats[] = {
    {0x01, 0x01, 8, true},   {0x02, 0x02, 16, true},  {0x03, 0x03, 32, true}, /* unsigned */
    {0x08, 0x08, 8, true},   {0x09, 0x09, 16, true},  {0x0a, 0x0a, 32, true}, /* signed */
    {0x10, 0x10, 16, true},  {0x20, 0x20, 32, true},                          /* half, float */
    {0xc0, 0xc2, 8, true},   {0xc3, 0xc5, 16, true},                          /* UNORM */
    {0xc6, 0xc8, 8, true},   {0xc9, 0xcb, 16, true},                          /* SNORM */
    {0x91, 0x92, 4, false},  {0x97, 0x98, 4, false},  {0x93, 0x9e, 8, false}, /* BC1, BC4, BCn */
    {0xb0, 0xb0, 12, false}, {0x9f, 0xa1, 24, false},                         /* 4:2:0 */
    {0xa2, 0xa2, 16, false}, {0xa5, 0xa5, 16, false}, {0xa3, 0xa9, 32, false},
    {0x50, 0x50, 32, false}, {0xb1, 0xb1, 64, false}, {0xb2, 0xb2, 24, false},
    {0xb3, 0xb3, 48, false}, {0xb4, 0xb4, 24, false}, {0xb5, 0xb5, 48, false},
};

static unsigned element_bits(CUarray_format format, unsigned channels) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if ((unsigned)format >= formats[i].first && (unsigned)format <= formats[i].last)
            return formats[i].bits * (formats[i].per_channel ? channels : 1);
    return 8 * channels;
}

static uint64_t at_level(size_t extent, unsigned level) {
    return extent >> level ? extent >> level : 1;
}

static uint64_t product(uint64_t a, uint64_t b) {
    uint64_t result;
    return __builtin_mul_overflow(a, b, &result) ? UINT64_MAX : result;
}

static uint64_t array_size(const CUDA_ARRAY3D_DESCRIPTOR *array, unsigned levels) {
    if (array->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return 0; /* its memory comes from cuMemCreate */
    bool layers = array->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    size_t extents = array->Width | array->Height | (layers ? 0 : array->Depth);
    uint64_t elements = 0;
    for (unsigned level = 0; !level || (level < levels && level < 64 && extents >> level); level++)
        elements += product(product(at_level(array->Width, level), at_level(array->Height, level)),
                            at_level(array->Depth, layers ? 0 : level));
    return product(elements, element_bits(array->Format, array->NumChannels)) / 8;
}

static uint64_t flat_array_size(const CUDA_ARRAY_DESCRIPTOR *array) {
    return array_size(&(CUDA_ARRAY3D_DESCRIPTOR){.Width = array->Width,
                                                 .Height = array->Height,
                                                 .Format = array->Format,
                                                 .NumChannels = array->NumChannels},
                      1);
}

static unsigned place_at(const CUmemLocation *location) {
    bool gpu = location->type == CU_MEM_LOCATION_TYPE_DEVICE;
    return !gpu ? PLACE_PINNED : (unsigned)location->id < MAX_DEVICES ? location->id : UINT8_MAX;
}

unsigned place_of_pool(const void *properties) {
    const CUmemPoolProps *pool = properties;
    return pool->allocType == CU_MEM_ALLOCATION_TYPE_PINNED ? place_at(&pool->location)
                                                            : PLACE_MANAGED;
}

static struct demand demand(enum memory_kind kind, unsigned place, uint64_t size) {
    return (struct demand){kind, place, size > INT64_MAX ? INT64_MAX : (int64_t)size};
}

/* The unsuffixed forms of some of these take 32-bit addresses, and fail in a 64-bit process. */
struct demand demand_of(enum entry entry, const uintptr_t *arguments, bool succeeded) {
    switch (entry) {
    case ENTRY_cuMemAlloc_v2:
        return demand(MEMORY_PLAIN, PLACE_OF_CONTEXT, arguments[1]);
    case ENTRY_cuMemAllocPitch_v2:
        return demand(
            MEMORY_PLAIN, PLACE_OF_CONTEXT,
            product(succeeded ? *(const size_t *)arguments[1] : arguments[2], arguments[3]));
    case ENTRY_cuMemAllocManaged:
        return demand(MEMORY_MANAGED, PLACE_MANAGED, arguments[1]);
    case ENTRY_cuMemAllocHost_v2:
    case ENTRY_cuMemHostAlloc:
    case ENTRY_cuMemHostRegister:
    case ENTRY_cuMemHostRegister_v2:
        return demand(MEMORY_PINNED, PLACE_PINNED, arguments[1]);
    case ENTRY_cuMemAllocAsync:
    case ENTRY_cuMemAllocAsync_ptsz:
    case ENTRY_cuMemAllocFromPoolAsync:
    case ENTRY_cuMemAllocFromPoolAsync_ptsz:
        return demand(MEMORY_POOL, PLACE_OF_CONTEXT, arguments[1]);
    case ENTRY_cuArrayCreate_v2:
        return demand(MEMORY_ARRAY, PLACE_OF_CONTEXT, flat_array_size((const void *)arguments[1]));
    case ENTRY_cuArray3DCreate_v2:
        return demand(MEMORY_ARRAY, PLACE_OF_CONTEXT, array_size((const void *)arguments[1], 1));
    case ENTRY_cuMipmappedArrayCreate:
        return demand(MEMORY_ARRAY, PLACE_OF_CONTEXT,
                      array_size((const void *)arguments[1], (unsigned)arguments[2]));
    case ENTRY_cuMemCreate:
        return demand(MEMORY_PHYSICAL,
                      place_at(&((const CUmemAllocationProp *)arguments[2])->location),
                      arguments[1]);
    default:
        return (struct demand){0};
    }
}
