/* Contexts on several GPUs, and many on one. */
#include "tests/programs/common/steps.h"

static void open_device(CUcontext *context, CUdevice device) {
    MUST(cuDevicePrimaryCtxRetain(context, device));
}

static void run_kernel_under(CUcontext context) {
    MUST(cuCtxSetCurrent(context));
    MUST(launch(load_kernel(), NULL));
}

static void watchdog(void) {
    size_t available, total;
    retain(); /* @stray */
    set_primary();
    MUST(cuMemGetInfo(&available, &total));
}

SCENARIO(watchdog_opens_first_gpu) {
    open_device(&a, 1); /* @working */
    run_kernel_under(a);
    on_worker(watchdog);
    end_worker();
}

SCENARIO(one_site_opens_every_gpu) {
    CUcontext contexts[2];
    int count;
    MUST(cuDeviceGetCount(&count));
    MUST(count != 2);
    for (CUdevice device = 0; device < count; device++)
        open_device(&contexts[device], device); /* @opened */
    run_kernel_under(contexts[1]);
}

SCENARIO(copy_counts_as_work) {
    open_device(&a, 1);
    run_kernel_under(a);
    retain();
    set_primary();
    MUST(cuMemAlloc(&mem, BYTES));
    MUST(cuMemcpyHtoD(mem, "text", 4));
}

static CUDA_MEMCPY3D_PEER peer_copy(CUcontext to, CUcontext from) {
    CUDA_MEMCPY3D_PEER copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                               .srcContext = from,
                               .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                               .dstContext = to,
                               .WidthInBytes = BYTES,
                               .Height = 1,
                               .Depth = 1};
    MUST(cuCtxSetCurrent(to));
    MUST(cuMemAlloc(&copy.dstDevice, BYTES));
    MUST(cuCtxSetCurrent(from));
    MUST(cuMemAlloc(&copy.srcDevice, BYTES));
    return copy;
}

SCENARIO(peer_copy_works_on_both_gpus) {
    open_device(&a, 0);
    open_device(&b, 1);
    CUDA_MEMCPY3D_PEER copy = peer_copy(b, a);
    SHOW(cuMemcpy3DPeer(&copy));
}

SCENARIO(peer_copy_to_dead_context) {
    create_floating(&a);
    create_floating(&b);
    CUDA_MEMCPY3D_PEER copy = peer_copy(b, a);
    SHOW(cuMemcpy3DPeer(&copy));
    SHOW(cuCtxDestroy(b));       /* @ended */
    SHOW(cuMemcpy3DPeer(&copy)); /* @used */
    SHOW(cuCtxDestroy(a));
}

static CUDA_LAUNCH_PARAMS launch_under(CUcontext context) {
    MUST(cuCtxSetCurrent(context));
    MUST(cuStreamCreate(&stream, 0));
    return (CUDA_LAUNCH_PARAMS){.function = load_kernel(), .hStream = stream};
}

SCENARIO(one_launch_works_on_both_gpus) {
    open_device(&a, 0);
    open_device(&b, 1);
    CUDA_LAUNCH_PARAMS list[] = {launch_under(a), launch_under(b)};
    SHOW(cuLaunchCooperativeKernelMultiDevice(list, 1 << 20, 0));
    SHOW(cuLaunchCooperativeKernelMultiDevice(list, 2, 0));
}

SCENARIO(context_per_request) {
    for (int request = 0; request < 200; request++) {
        create_floating(&a); /* @created */
        MUST(cuCtxDestroy(a));
    }
}

SCENARIO(three_contexts) {
    CUcontext third;
    create_floating(&a); /* @first */
    create_floating(&b);
    create_floating(&third); /* @third */
    MUST(cuCtxDestroy(third));
    MUST(cuCtxDestroy(b));
    MUST(cuCtxDestroy(a));
}

PROGRAM(only_init) {
    SHOW(cuInit(0)); /* @init */
}
