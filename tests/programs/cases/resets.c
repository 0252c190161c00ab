/* State that a primary reset takes away. */
#include "tests/programs/common/kernels.h"

#include <signal.h>

#define LARGE_SHARED (64 * 1024)

/* A library outlives a reset, as the runtime's kernels do; what was set in the context does not. */
static bool limit_raised, gain_uploaded;

static void run_attention(void) {
    CUfunction kernel = library_function("busy");
    void *arguments[] = {&(unsigned long long){0}};
    if (!limit_raised)
        MUST(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                LARGE_SHARED));
    limit_raised = true;
    SHOW(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, LARGE_SHARED, NULL, arguments, NULL));
    MUST(cuCtxSynchronize());
}

static void run_filter(void) {
    CUfunction kernel = library_function("store_gain");
    CUdeviceptr symbol, output;
    unsigned gain = 42, gain_seen;
    if (!gain_uploaded) {
        MUST(cuLibraryGetGlobal(&symbol, NULL, kernel_library, "gain"));
        MUST(cuMemcpyHtoD(symbol, &gain, sizeof gain)); /* @gain */
    }
    gain_uploaded = true;
    MUST(cuMemAlloc(&output, sizeof gain));
    SHOW(launch_with(kernel, NULL, output));
    MUST(cuMemcpyDtoH(&gain_seen, output, sizeof gain));
    MUST(cuMemFree(output));
    SHOW(gain_seen);
}

static void release_idle_device(void) {
    SHOW(cuDevicePrimaryCtxReset(0)); /* @release_idle_device */
}

/* A server reset the idle device; a static flag said the shared memory limit was still raised. */
PROGRAM(reset_loses_shared_memory_limit) {
    bind_primary(0);
    run_attention();
    release_idle_device();
    bind_primary(0);
    run_attention();
}

static void reset_between_jobs(void) {
    SHOW(cuDevicePrimaryCtxReset(0)); /* @reset_between_jobs */
}

/* A constant was uploaded once for the process, so the job after a reset computed with zero. */
PROGRAM(reset_loses_constant) {
    bind_primary(0);
    run_filter();
    reset_between_jobs();
    bind_primary(0);
    run_filter();
}

static void shut_down_solver(void) {
    SHOW(cuDevicePrimaryCtxReset(0)); /* @shut_down_solver */
}

/* A solver reset the device on its way out, and the caller then read results in pinned memory. */
PROGRAM(reset_unmaps_pinned_results) {
    unsigned *results;
    open_gpu();
    MUST(cuMemAllocHost((void **)&results, 4 * MIB)); /* @pinned */
    MUST(cuMemcpyDtoH(results, buffer, 4096));
    SHOW(results[0]);
    shut_down_solver();
    SHOW(results[0]);
}

/* After a reset the program forgets what it had set, and sets it again. */
PROGRAM(ok_reset_then_set_up_again) {
    bind_primary(0);
    run_attention();
    run_filter();
    reset_between_jobs();
    limit_raised = gain_uploaded = false;
    bind_primary(0);
    run_attention();
    run_filter();
}

static void upload_gain(void) {
    CUdeviceptr symbol;
    unsigned gain = 42;
    library_function("store_gain");
    MUST(cuLibraryGetGlobal(&symbol, NULL, kernel_library, "gain"));
    MUST(cuMemcpyHtoDAsync(symbol, &gain, sizeof gain, NULL)); /* @upload */
    MUST(cuCtxSynchronize());
}

static void run(const char *kernel) {
    MUST(cuMemAlloc(&buffer, BYTES));
    SHOW(launch_with(library_function(kernel), NULL, buffer)); /* @run */
    MUST(cuMemFree(buffer));
}

PROGRAM(constant_lost_before_first_launch) {
    bind_primary(0);
    upload_gain();
    reset_between_jobs();
    bind_primary(0);
    run("store_gain");
}

SCENARIO(constant_lost_with_created_context) {
    create(&a);
    upload_gain();
    run("store_gain");
    SHOW(cuCtxDestroy(a)); /* @ended */
    create(&b);
    run("store_gain");
    SHOW(cuCtxDestroy(b));
}

PROGRAM(each_job_launches_before_it_uploads) {
    for (int job = 0; job < 3; job++) {
        bind_primary(0);
        run("store");
        upload_gain();
        run("store_gain");
        reset_between_jobs();
    }
}

PROGRAM(next_job_needs_no_constant) {
    bind_primary(0);
    upload_gain();
    run("store_gain");
    reset_between_jobs();
    bind_primary(0);
    run("store");
}

SCENARIO(constant_set_in_both_contexts) {
    create(&b);
    upload_gain();
    create(&a);
    upload_gain();
    run("store_gain");
    SHOW(cuCtxDestroy(a));
    run("store_gain");
    SHOW(cuCtxDestroy(b));
}

PROGRAM(launch_asks_more_than_was_lost) {
    bind_primary(0);
    run_attention();
    release_idle_device();
    bind_primary(0);
    SHOW(cuLaunchKernel(library_function("busy"), 1, 1, 1, 1, 1, 1, 2 * LARGE_SHARED, NULL,
                        (void *[]){&buffer}, NULL));
}

PROGRAM(limit_was_set_in_another_context) {
    initialise();
    create(&a);
    create(&b);
    run_attention();
    MUST(cuCtxDestroy(b));
    run_attention();
    MUST(cuCtxDestroy(a));
}

PROGRAM(two_ends_unmap_pinned_memory) {
    volatile unsigned *results;
    void *other;
    initialise();
    create(&a);
    MUST(cuMemAllocHost((void **)&results, BYTES)); /* @first_pinned */
    create(&b);
    MUST(cuMemAllocHost(&other, 4 * MIB));
    MUST(cuCtxDestroy(a)); /* @first_end */
    MUST(cuCtxDestroy(b)); /* @second_end */
    SHOW(*results);
}

PROGRAM(reset_unmaps_managed_results) {
    open_gpu();
    MUST(cuMemAllocManaged(&mem, 4 * MIB, CU_MEM_ATTACH_GLOBAL)); /* @managed */
    shut_down_solver();
    SHOW(*(volatile unsigned *)mem);
}

PROGRAM(reset_unmaps_what_nobody_reads) {
    void *results;
    for (int job = 0; job < 3; job++) {
        bind_primary(0);
        MUST(cuMemAllocHost(&results, BYTES));
        shut_down_solver();
    }
}

PROGRAM(crash_after_pinned_memory_was_freed) {
    void *results;
    bind_primary(0);
    MUST(cuMemAllocHost(&results, BYTES));
    MUST(cuMemFreeHost(results));
    shut_down_solver();
    raise(SIGSEGV);
}

/* As cudaMemcpyToSymbol does it, which does not ask for the size. */
PROGRAM(constant_set_at_an_offset) {
    CUdeviceptr symbol;
    bind_primary(0);
    library_function("store_gain");
    MUST(cuLibraryGetGlobal(&symbol, NULL, kernel_library, "gain"));
    MUST(cuMemsetD8(symbol + 2, 1, 1)); /* @offset */
    reset_between_jobs();
    bind_primary(0);
    run("store_gain");
}
