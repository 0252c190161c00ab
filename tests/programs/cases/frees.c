/* What a free leaves behind: a handle that the driver refused to free still dies with its context.
 */
#include "tests/programs/common/steps.h"

#include <dlfcn.h>

#define MUST_FAIL(call) must_succeed("failure of " #call, (call) == CUDA_SUCCESS)

SCENARIO(memory_refused_by_wrong_free) {
    create(&b);
    create(&a);
    MUST(cuMemAlloc(&mem, BYTES)); /* @made */
    MUST_FAIL(cuMemFreeHost((void *)mem));
    SHOW(cuCtxDestroy(a)); /* @ended */
    SHOW(cuMemFree(mem));  /* @used */
    SHOW(cuCtxDestroy(b));
}

/* The stand-in lacks the first revision, so only the shim has it, and refuses it. */
SCENARIO(event_refused_while_recent) {
    CUresult (*first_cuEventDestroy)(CUevent) = dlsym(RTLD_DEFAULT, "cuEventDestroy");
    create(&b);
    create(&a);
    MUST(cuEventCreate(&event, 0)); /* @made */
    if (first_cuEventDestroy)
        MUST_FAIL(first_cuEventDestroy(event));
    SHOW(cuCtxDestroy(a));     /* @ended */
    SHOW(cuEventQuery(event)); /* @used */
    SHOW(cuCtxDestroy(b));
}

static CUfunction function_of_library_module(void) {
    CUlibrary library;
    CUfunction function;
    MUST(cuLibraryLoadData(&library, EMPTY_KERNEL, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetModule(&module, library));
    MUST(cuModuleGetFunction(&function, module, "nop")); /* @got */
    return function;
}

static void launch_under_other_context(CUfunction function) {
    create(&b);
    SHOW(launch(function, NULL)); /* @used */
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

SCENARIO(module_refused_keeps_functions) {
    create(&a);
    CUfunction function = function_of_library_module();
    SHOW(cuModuleUnload(module));
    launch_under_other_context(function);
}

SCENARIO(library_refused_keeps_functions) {
    create(&a);
    CUfunction function = function_of_library_module();
    MUST_FAIL(cuLibraryUnload(NULL));
    launch_under_other_context(function);
}

SCENARIO(function_refused_stays_in_module) {
    create(&b);
    create(&a);
    CUfunction function = load_kernel(); /* @made */
    MUST_FAIL(cuMemFree((CUdeviceptr)function));
    SHOW(cuCtxDestroy(a));        /* @ended */
    SHOW(launch(function, NULL)); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(refused_then_freed) {
    create(&b);
    create(&a);
    MUST(cuMemAlloc(&mem, BYTES));
    MUST_FAIL(cuMemFreeHost((void *)mem));
    SHOW(cuMemFree(mem));
    SHOW(cuCtxDestroy(a));
    SHOW(cuMemFree(mem));
    SHOW(cuCtxDestroy(b));
}

static void outlive_green_context(void) {
    retain();
    create_green();
    MUST(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0)); /* @green_stream */
    SHOW(cuGreenCtxDestroy(green));                                          /* @green_ended */
}

SCENARIO(green_stream_destroyed_late) {
    outlive_green_context();
    SHOW(cuStreamDestroy(stream)); /* @used */
    SHOW(cuDevicePrimaryCtxRelease(0));
}

PROGRAM(detached_stream_destroyed) {
    setenv("SIM_CUDA_VERSION", "13010", 1);
    initialise();
    outlive_green_context();
    MUST(cuStreamDestroy(stream));
    SHOW(cuDevicePrimaryCtxRelease(0));
}

PROGRAM(detached_stream_used) {
    setenv("SIM_CUDA_VERSION", "13010", 1);
    initialise();
    outlive_green_context();
    SHOW(cuStreamSynchronize(stream)); /* @used */
    MUST(cuStreamDestroy(stream));
    SHOW(cuDevicePrimaryCtxRelease(0));
}
