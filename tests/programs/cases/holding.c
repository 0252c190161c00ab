/* Programs that exit while they hold memory, so that the log says who held what. */
#include "tests/programs/common/kernels.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

PROGRAM(hold_every_kind) {
    static _Alignas(65536) char own[MIB];
    CUdeviceptr address;
    CUarray array;
    CUmipmappedArray mipmap;
    void *host;
    size_t pitch;
    bind_primary(0);
    for (int i = 0; i < 3; i++)
        MUST(cuMemAlloc(&address, 2 * MIB));
    MUST(cuMemFree(address));
    MUST(cuMemAllocPitch(&address, &pitch, 1020, 1024, 4));
    MUST(cuMemAllocManaged(&address, 7 * MIB, CU_MEM_ATTACH_GLOBAL));
    MUST(cuMemAllocHost(&host, 8 * MIB));
    MUST(cuMemHostRegister(own, sizeof own, 0));
    const CUDA_ARRAY_DESCRIPTOR flat = {1024, 1024, CU_AD_FORMAT_FLOAT, 4};
    MUST(cuArrayCreate(&array, &flat));
    MUST(cuArrayDestroy(array));
    MUST(cuArrayCreate(&array, &flat));
    const CUDA_ARRAY3D_DESCRIPTOR levels = {1024, 1024, 0, CU_AD_FORMAT_HALF, 2, 0};
    MUST(cuMipmappedArrayCreate(&mipmap, &levels, 2));
}

static CUmemGenericAllocationHandle create_mapped(CUdeviceptr address, size_t size) {
    CUmemGenericAllocationHandle handle;
    const CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    MUST(cuMemCreate(&handle, size, &where, 0));
    MUST(cuMemMap(address, size, 0, handle, 0));
    return handle;
}

/* The sizes are powers of two, so the total says which of them live. */
PROGRAM(hold_physical_memory) {
    CUdeviceptr base;
    CUmemGenericAllocationHandle handle;
    bind_primary(0);
    MUST(cuMemAddressReserve(&base, 256 * MIB, 0, 0, 0));
    MUST(cuMemRelease(create_mapped(base, 2 * MIB)));
    create_mapped(base + 4 * MIB, 4 * MIB);
    MUST(cuMemUnmap(base + 4 * MIB, 4 * MIB));
    MUST(cuMemRelease(create_mapped(base + 8 * MIB, 8 * MIB)));
    MUST(cuMemRetainAllocationHandle(&handle, (void *)(base + 9 * MIB)));
    MUST(cuMemUnmap(base + 8 * MIB, 8 * MIB));

    MUST(cuMemRelease(create_mapped(base + 16 * MIB, 16 * MIB)));
    handle = create_mapped(base + 32 * MIB, 32 * MIB);
    MUST(cuMemUnmap(base + 16 * MIB, 48 * MIB));
    MUST(cuMemRelease(handle));
}

/* Prints what the pool has reserved. */
PROGRAM(hold_a_pool) {
    CUmemoryPool pool;
    CUdeviceptr kept, freed;
    cuuint64_t reserved;
    bind_primary(0);
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuMemAllocAsync(&kept, 5 * MIB, stream));
    MUST(cuMemAllocAsync(&freed, 200 * MIB, stream));
    MUST(cuMemFreeAsync(freed, stream));
    MUST(cuStreamSynchronize(stream));
    MUST(cuDeviceGetDefaultMemPool(&pool, 0));
    MUST(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved));
    printf("%llu\n", (unsigned long long)reserved);
}

static void allocate_here(CUdeviceptr *address) {
    MUST(cuMemAllocAsync(address, MIB, stream)); /* @here */
}

static void allocate_there(CUdeviceptr *address) {
    MUST(cuMemAllocAsync(address, MIB, stream)); /* @there */
}

static void free_mem(void) {
    MUST(cuMemFreeAsync(mem, stream));
}

/* Repeats take the quick way. The last of them is out at the peak, and then another thread frees
 * one, and one with the same address and size comes from another line and is kept. */
PROGRAM(repeat_pool_allocations) {
    bind_primary(0);
    MUST(cuStreamCreate(&stream, 0));
    for (int i = 0; i < 100; i++) {
        allocate_here(&mem);
        if (i == 50) {
            MUST(cuMemAlloc(&workspace, 64 * MIB));
            MUST(cuMemFree(workspace));
        }
        if (i == 70)
            on_another_thread(free_mem);
        else
            free_mem();
    }
    allocate_there(&mem);
}

PROGRAM(destroy_pools) {
    const CUmemPoolProps where = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    bind_primary(0);
    MUST(cuStreamCreate(&stream, 0));
    for (int i = 0; i < 4; i++) {
        CUmemoryPool pool;
        MUST(cuMemPoolCreate(&pool, &where));
        MUST(cuMemAllocFromPoolAsync(&mem, 40 * MIB, pool, stream));
        if (i % 2)
            MUST(cuMemPoolDestroy(pool));
        MUST(cuMemFreeAsync(mem, stream));
        MUST(cuStreamSynchronize(stream));
        if (i % 2 == 0)
            MUST(cuMemPoolDestroy(pool));
    }
}

/* What ctxsan asks of the driver must not break the capture either. */
PROGRAM(allocate_in_a_capture) {
    open_gpu();
    MUST(cuMemAllocAsync(&workspace, BYTES, stream));
    MUST(cuStreamBeginCapture(side, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(cuMemAllocAsync(&mem, 256 * MIB, side));
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    MUST(cuMemAllocAsync(&workspace, 40 * MIB, stream));
    MUST(cuStreamSynchronize(stream));
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    MUST(cuStreamEndCapture(side, &graph));
}

PROGRAM(lose_memory_with_contexts) {
    initialise();
    create(&a);
    MUST(cuMemAlloc(&mem, 64 * MIB)); /* @at_the_peak */
    MUST(cuCtxDestroy(a));
    bind_primary(0);
    MUST(cuMemAlloc(&mem, 16 * MIB));
    MUST(cuDevicePrimaryCtxReset(0));
    bind_primary(0);
    MUST(cuMemAlloc(&mem, 2 * MIB));
}

static void *churn(void *unused) {
    CUdeviceptr address;
    MUST(cuCtxSetCurrent(primary));
    for (long i = number_argument(0); i > 0; i--) {
        MUST(cuMemAlloc(&address, (size_t)(i % 7 + 1) * BYTES));
        MUST(cuMemFree(address));
        MUST(cuMemAllocAsync(&address, BYTES, NULL));
        MUST(cuMemFreeAsync(address, NULL));
    }
    return unused;
}

/* A brief peak, and then as many rounds as the argument says, on threads that swap addresses. */
PROGRAM(churn_memory) {
    pthread_t threads[4];
    bind_primary(0);
    MUST(cuMemAlloc(&mem, 1024 * MIB));
    MUST(cuMemFree(mem));
    for (int i = 0; i < 4; i++)
        MUST(pthread_create(&threads[i], NULL, churn, NULL));
    for (int i = 0; i < 4; i++)
        MUST(pthread_join(threads[i], NULL));
    MUST(cuCtxSynchronize());
}

static CUresult allocate_from_cache(CUdeviceptr *address, size_t size) {
    return cuMemAlloc(address, size); /* @cache_grew */
}

/* Like a framework, it empties its cache and tries again, step after step. */
PROGRAM(retry_when_full) {
    size_t available, total;
    bind_primary(0);
    MUST(cuMemGetInfo(&available, &total));
    MUST(cuMemAlloc(&buffer, available / 2)); /* @weights */
    MUST(cuMemAlloc(&workspace, available / 3));
    for (int step = 0; step < 500; step++) {
        while (allocate_from_cache(&mem, available / 3) != CUDA_SUCCESS)
            MUST(cuMemFree(workspace));
        workspace = mem;
    }
}

PROGRAM(no_room_for_a_context) {
    size_t available, total;
    bind_primary(0);
    MUST(cuMemGetInfo(&available, &total));
    MUST(cuMemAlloc(&buffer, available - 16 * MIB)); /* @nearly_all */
    SHOW(cuCtxCreate(&a, NULL, 0, 0));
}

/* One rank of a stuck job, for the benchmark. With an argument of 0 it is the one that the others
 * wait for. */
PROGRAM(stuck_rank) {
    open_gpu();
    make_frame(1);
    run_layers(8);
    MUST(launch_with(busy, stream, (unsigned long long)number_argument(0) * 1000000000));
    puts("ready");
    fflush(stdout);
    MUST(cuStreamSynchronize(stream));
    sleep(60);
}

static CUresult take_from_gpu_1(const char *way, CUmemoryPool pool, size_t size) {
    CUmemGenericAllocationHandle handle;
    const CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1}};
    if (!strcmp(way, "stream"))
        return cuMemAllocAsync(&mem, size, stream);
    return pool ? cuMemAllocFromPoolAsync(&mem, size, pool, NULL)
                : cuMemCreate(&handle, size, &where, 0);
}

/* GPU 0 is current and GPU 1 is full. The argument says how the call names GPU 1. */
PROGRAM(fill_another_gpu) {
    static const char *const ways[] = {"pool", "used pool", "stream", "location", "default pool"};
    const char *way = ways[number_argument(0)];
    const CUmemPoolProps where = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1}};
    CUmemoryPool pool = NULL;
    bind_primary(1);
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuMemAlloc(&buffer, 900 * MIB)); /* @on_gpu_1 */
    bind_primary(0);
    if (!strcmp(way, "default pool"))
        MUST(cuDeviceGetDefaultMemPool(&pool, 1));
    else if (strstr(way, "pool"))
        MUST(cuMemPoolCreate(&pool, &where));
    if (!strcmp(way, "used pool"))
        MUST(take_from_gpu_1(way, pool, MIB));
    SHOW(take_from_gpu_1(way, pool, 900 * MIB));
}
