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
