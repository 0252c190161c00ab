/* Programs rebuilt from public bug reports. */
#include "tests/programs/common/steps.h"
#include "tests/programs/libraries/neighbour.h"

SCENARIO(library_restores_device_number) {
    create(&a); /* @created */
    neighbour_borrow_device();
    work(); /* @used */
    pop();
    SHOW(cuCtxDestroy(a));
    SHOW(neighbour_release());
}

SCENARIO(library_restores_device_number_over_green) {
    create_green(); /* @created */
    MUST(cuCtxSetCurrent(view));
    neighbour_borrow_device();
    work(); /* @used */
    pop();
    SHOW(cuGreenCtxDestroy(green));
    SHOW(neighbour_release());
}

SCENARIO(library_restores_context) {
    create(&a);
    neighbour_borrow_politely();
    work();
    pop();
    SHOW(cuCtxDestroy(a));
    SHOW(neighbour_release());
}

/* With one GPU, a created context plays the first device's primary. */
SCENARIO(free_under_released_primary) {
    int count;
    MUST(cuDeviceGetCount(&count));
    CUdevice second = count > 1;
    if (second)
        MUST(cuDevicePrimaryCtxRetain(&a, 0));
    else
        create_floating(&a);
    MUST(cuCtxSetCurrent(a));
    MUST(cuMemAlloc(&mem, BYTES));

    MUST(cuDevicePrimaryCtxRetain(&primary, second));
    set_primary();
    SHOW(cuDevicePrimaryCtxRelease(second)); /* @ended */
    SHOW(cuMemFree(mem));                    /* @used */
    pop();
    MUST(second ? cuDevicePrimaryCtxRelease(0) : cuCtxDestroy(a));
}

static void launch_under_primary(void) {
    retain(); /* @retained */
    set_primary();
    CUfunction f = load_kernel();
    SHOW(launch(f, stream)); /* @used */
    pop();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

SCENARIO(launch_on_other_threads_stream) {
    create(&a); /* @created */
    MUST(cuStreamCreate(&stream, 0));
    on_worker(launch_under_primary);
    end_worker();
    SHOW(cuCtxDestroy(a));
}

SCENARIO(context_per_client) {
    for (int client = 0; client < 50; client++) {
        create_floating(&a); /* @created */
        MUST(cuCtxPushCurrent(a));
        MUST(cuStreamCreate(&stream, 0));
        MUST(cuCtxPopCurrent(&popped));
    }
}

SCENARIO(reset_under_library_handle) {
    neighbour_open_handle();
    SHOW(legacy_reset(1)); /* @ended */
    SHOW(neighbour_use_handle(0));
    SHOW(neighbour_use_handle(1)); /* @used */
}

SCENARIO(green_streams_under_primary) {
    retain();
    set_primary();
    create_unconverted_green();
    CUfunction f = load_kernel();
    MUST(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    SHOW(launch(f, stream));
    SHOW(cuStreamSynchronize(stream));
    SHOW(cuStreamDestroy(stream));
    SHOW(cuGreenCtxDestroy(green));
    pop();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

static void wait_under_b(void) {
    create(&b);
    SHOW(cuStreamWaitEvent(NULL, event, 0));
    SHOW(cuEventSynchronize(event));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(wait_on_other_contexts_event) {
    create(&a);
    MUST(cuEventCreate(&event, 0));
    MUST(cuEventRecord(event, NULL));
    on_worker(wait_under_b);
    end_worker();
    SHOW(cuCtxDestroy(a));
}

SCENARIO(pool_allocation_outlives_context) {
    create(&b);
    create(&a);
    MUST(cuMemAllocAsync(&mem, BYTES, NULL));
    MUST(cuCtxSynchronize());
    SHOW(cuCtxDestroy(a));
    SHOW(cuMemsetD8(mem, 0, BYTES));
    SHOW(cuMemFreeAsync(mem, NULL));
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxDestroy(b));
}
