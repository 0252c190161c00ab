/* A library for dlopen, which calls CUDA from its constructor and so under the loader's lock. It is
 * built twice, so that a twin can be loaded at the address that the first has left. */
#include "tests/programs/common/cuda13.h"
#include "tests/programs/common/program.h"

__attribute__((constructor)) static void load(void) {
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuCtxCreate(&context, NULL, 0, 0));
    MUST(cuCtxDestroy(context));
}

CUcontext plugin_create(void) {
    CUcontext context;
    MUST(cuCtxCreate(&context, NULL, 0, 0)); /* @plugin_created */
    MUST(cuCtxPopCurrent(&context));
    return context;
}
