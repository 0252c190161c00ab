#include "tests/programs/common/steps.h"

CUcontext a, b, primary, popped, view;
CUgreenCtx green;
CUstream stream;
CUevent event;
CUdeviceptr mem;
CUmodule module;

static const char *name_of(CUcontext context) {
    const struct {
        CUcontext context;
        const char *name;
    } names[] = {{NULL, "NULL"}, {a, "a"}, {b, "b"}, {primary, "primary"}, {view, "view"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].context == context)
            return names[i].name;
    return "other";
}

void initialise(void) {
    MUST(cuInit(0));
}

void create(CUcontext *context) {
    MUST(cuCtxCreate(context, NULL, 0, 0));
}

void create_floating(CUcontext *context) {
    create(context);
    MUST(cuCtxPopCurrent(&popped));
}

void retain(void) {
    MUST(cuDevicePrimaryCtxRetain(&primary, 0));
}

CUdevResourceDesc sixteen_sms(void) {
    CUdevResource all, part;
    CUdevResourceDesc descriptor;
    unsigned groups = 1;
    MUST(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    MUST(cuDevSmResourceSplitByCount(&part, &groups, &all, NULL, 0, 16));
    MUST(cuDevResourceGenerateDesc(&descriptor, &part, 1));
    return descriptor;
}

void create_unconverted_green(void) {
    MUST(cuGreenCtxCreate(&green, sixteen_sms(), 0, CU_GREEN_CTX_DEFAULT_STREAM));
}

void create_green(void) {
    create_unconverted_green();
    MUST(cuCtxFromGreenCtx(&view, green));
}

CUfunction load_kernel(void) {
    CUfunction function;
    MUST(cuModuleLoadData(&module, EMPTY_KERNEL));
    MUST(cuModuleGetFunction(&function, module, "nop"));
    return function;
}

CUresult launch(CUfunction function, CUstream on) {
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, on, NULL, NULL);
}

unsigned long long id_of(CUcontext context) {
    unsigned long long id = 0;
    cuCtxGetId(context, &id);
    return id;
}

void current(void) {
    CUcontext context = NULL;
    int result = cuCtxGetCurrent(&context);
    printf("  current -> %d %s\n", result, name_of(context));
}

void pop(void) {
    popped = NULL;
    int result = cuCtxPopCurrent(&popped);
    printf("  pop -> %d %s\n", result, name_of(popped));
}

void work(void) {
    CUdeviceptr memory;
    int result = cuMemAlloc(&memory, BYTES); /* @work */
    printf("  cuMemAlloc -> %d\n", result);
    if (result == CUDA_SUCCESS)
        cuMemFree(memory);
}

void look(void) {
    current();
    work();
    pop();
    current();
}

void primary_state(void) {
    unsigned flags;
    int active;
    MUST(cuDevicePrimaryCtxGetState(0, &flags, &active));
    printf("  primary active -> %d\n", active);
}

void set_a(void) {
    SHOW(cuCtxSetCurrent(a)); /* @set */
}

void push_a(void) {
    SHOW(cuCtxPushCurrent(a)); /* @push */
}

void set_primary(void) {
    SHOW(cuCtxSetCurrent(primary)); /* @set */
}

void set_view(void) {
    SHOW(cuCtxSetCurrent(view)); /* @set */
    work();
}
