/* Copies, sets and writes of a value. An address that is reserved but not mapped is accepted, and
 * the copy then faults as a kernel would. */
#include "tools/sim/memory.h"

#include <string.h>

static bool reaches_memory(const struct work *work) {
    return (!work->to_device || allocation_holding(work->to, work->size)) &&
           (!work->from_device || allocation_holding(work->from, work->size));
}

static CUresult run_copy(const struct work *work, CUcontext context) {
    (void)context;
    if (!reaches_memory(work))
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    memmove((void *)work->to, (void *)work->from, work->size);
    return CUDA_SUCCESS;
}

/* Repeats the bytes of `argument`. */
static CUresult run_set(const struct work *work, CUcontext context) {
    (void)context;
    if (!reaches_memory(work))
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    for (size_t done = 0, step = sizeof work->argument; done < work->size; done += step)
        memcpy((char *)work->to + done, &work->argument,
               work->size - done < step ? work->size - done : step);
    return CUDA_SUCCESS;
}

static bool is_known(CUdeviceptr address, size_t size) {
    return allocation_holding(address, size) || reservation_holding(address, size);
}

static CUresult submit(struct work work, CUstream stream, bool blocks) {
    struct queue queue;
    TRY(stream_queue(stream, &queue));
    REQUIRE(!work.to_device || is_known(work.to, work.size));
    REQUIRE(!work.from_device || is_known(work.from, work.size));
    if (blocks) {
        TRY(capture_refuse_on(queue.stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
        TRY(capture_refuse_legacy(&queue));
        TRY(work_wait(queue_done(&queue)));
    }
    TRY(work_submit(&queue, &work));
    return blocks ? work_wait(queue_done(&queue)) : CUDA_SUCCESS;
}

static struct work copy(CUdeviceptr to, bool to_device, CUdeviceptr from, bool from_device,
                        size_t size) {
    return (struct work){.run = run_copy,
                         .to = to,
                         .to_device = to_device,
                         .from = from,
                         .from_device = from_device,
                         .size = size};
}

/* An address that is in no allocation is taken for pageable memory. */
static struct work unified_copy(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return copy(to, is_known(to, 1), from, is_known(from, 1), size);
}

static struct work set(CUdeviceptr to, uint32_t word, size_t size) {
    return (struct work){.run = run_set,
                         .to = to,
                         .to_device = true,
                         .argument = (uint64_t)word << 32 | word,
                         .size = size};
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    ENTER_WORK();
    return submit(set(to, value * 0x01010101u, size), stream, false);
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t size) {
    return cuMemsetD8Async(to, value, size, NULL);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
    ENTER_WORK();
    return submit(set(to, value, count * sizeof value), stream, false);
}
RESOLVES(cuMemsetD32Async, , 3020);

CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) {
    return cuMemsetD32Async(to, value, count, NULL);
}
RESOLVES(cuMemsetD32, _v2, 3020);

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr to, cuuint32_t value,
                                 unsigned flags) {
    (void)flags;
    ENTER_WORK();
    return submit(set(to, value, sizeof value), stream, false);
}
RESOLVES(cuStreamWriteValue32, _v2, 11070);

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    ENTER_WORK();
    return submit(copy(to, true, (CUdeviceptr)from, false, size), stream, false);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size) {
    ENTER_WORK();
    return submit(copy(to, true, (CUdeviceptr)from, false, size), NULL, true);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_WORK();
    return submit(copy((CUdeviceptr)to, false, from, true, size), stream, false);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size) {
    ENTER_WORK();
    return submit(copy((CUdeviceptr)to, false, from, true, size), NULL, true);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_WORK();
    return submit(copy(to, true, from, true, size), stream, false);
}

/* Between device addresses, a copy does not block. */
CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return cuMemcpyDtoDAsync_v2(to, from, size, NULL);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_WORK();
    REQUIRE(to && from);
    return submit(unified_copy(to, from, size), stream, false);
}
RESOLVES(cuMemcpyAsync, , 4000);

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
    CUcontext context;
    ENTER_WORK();
    TRY(context_current(&context));
    REQUIRE(to && from);
    struct work work = unified_copy(to, from, size);
    return submit(work, NULL, !work.to_device || !work.from_device);
}

/* One row, from device memory to device memory. */
CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER *peer) {
    ENTER_WORK();
    REQUIRE(peer && peer->Height == 1 && peer->Depth == 1);
    TRY(context_check(peer->srcContext));
    TRY(context_check(peer->dstContext));
    return submit(copy(peer->dstDevice, true, peer->srcDevice, true, peer->WidthInBytes), NULL,
                  false);
}
