/* Which resources die with a context, and which failures have no context for a cause. */
#include "tests/programs/common/steps.h"

SCENARIO(pointer_into_dead_allocation) {
    create(&b);
    create(&a);
    MUST(cuMemAlloc(&mem, BYTES));            /* @made */
    SHOW(cuCtxDestroy(a));                    /* @ended */
    SHOW(cuMemcpyHtoD(mem + 100, "text", 4)); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(pinned_memory_outlives_context) {
    void *pinned;
    create(&b);
    create(&a);
    MUST(cuMemAllocHost(&pinned, BYTES)); /* @made */
    SHOW(cuCtxDestroy(a));                /* @ended */
    SHOW(cuMemFreeHost(pinned));          /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(module_outlives_context) {
    create(&b);
    create(&a);
    load_kernel();                /* @made */
    SHOW(cuCtxDestroy(a));        /* @ended */
    SHOW(cuModuleUnload(module)); /* @used */
    SHOW(cuCtxDestroy(b));
}

/* This is how a cuBLAS handle first fails after its context has gone. */
SCENARIO(dead_event_queried) {
    create(&b);
    create(&a);
    MUST(cuEventCreate(&event, 0)); /* @made */
    SHOW(cuCtxDestroy(a));          /* @ended */
    SHOW(cuEventQuery(event));      /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(memory_from_before_reset) {
    retain();
    set_primary();
    MUST(cuMemAlloc(&mem, BYTES)); /* @made */
    SHOW(legacy_reset(0));         /* @ended */
    retain();
    SHOW(cuMemcpyHtoD(mem, "text", 4)); /* @used */
    pop();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

static CUkernel load_library_kernel(void) {
    CUlibrary library;
    CUkernel kernel;
    MUST(cuLibraryLoadData(&library, EMPTY_KERNEL, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetKernel(&kernel, library, "nop"));
    return kernel;
}

static CUresult launch_ex(CUfunction function) {
    CUlaunchConfig config = {.gridDimX = 1,
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = 1,
                             .blockDimY = 1,
                             .blockDimZ = 1};
    return cuLaunchKernelEx(&config, function, NULL, NULL);
}

SCENARIO(library_kernel_outlives_context) {
    create(&b);
    create(&a);
    CUkernel kernel = load_library_kernel();
    SHOW(launch_ex((CUfunction)kernel));
    SHOW(cuCtxDestroy(a));
    SHOW(launch_ex((CUfunction)kernel));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(library_function_under_other_context) {
    CUfunction function;
    create(&a);
    MUST(cuKernelGetFunction(&function, load_library_kernel()));
    create(&b);                /* @switched */
    SHOW(launch_ex(function)); /* @used */
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

SCENARIO(dead_addresses_reused) {
    create(&b);
    create(&a);
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuEventCreate(&event, 0));
    CUstream old_stream = stream;
    CUevent old_event = event;
    SHOW(cuCtxDestroy(a));

    MUST(cuStreamCreate(&stream, 0));
    MUST(cuEventCreate(&event, 0));
    MUST(stream != old_stream || event != old_event);
    SHOW(cuEventRecord(old_event, old_stream));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(failures_without_context_cause) {
    CUdevice device;
    CUcontext owner;
    SHOW(cuCtxGetDevice(&device));
    create(&a);
    SHOW(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)&device));
    SHOW(cuMemAlloc(&mem, (size_t)1 << 42));
    SHOW(cuDevicePrimaryCtxRetain(&primary, 999));
    SHOW(cuCtxDestroy(a));
}
