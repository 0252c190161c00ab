/* What else a program does must neither hide a fault nor make one up. */
#include "tests/programs/common/kernels.h"

#include <pthread.h>

enum {
    THREADS = 4,
    ROUNDS = 6
};

static void *create_load_launch_destroy(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        CUcontext context;
        CUmodule own;
        CUkernel kernel;
        CUlibrary library;
        CUfunction function;
        CUstream queue;
        CUevent done;
        CUdeviceptr memory;
        create(&context);
        MUST(cuStreamCreate(&queue, 0));
        MUST(cuEventCreate(&done, 0));
        MUST(cuMemAlloc(&memory, BYTES));
        MUST(cuModuleLoadData(&own, KERNELS));
        MUST(cuModuleGetFunction(&function, own, "store"));
        MUST(launch_with(function, queue, memory));
        MUST(cuLibraryLoadData(&library, KERNELS, NULL, NULL, 0, NULL, NULL, 0));
        MUST(cuLibraryGetKernel(&kernel, library, "store"));
        MUST(cuKernelGetFunction(&function, kernel));
        MUST(launch_with(function, queue, memory));
        MUST(launch_with((CUfunction)kernel, queue, memory));
        MUST(cuEventRecord(done, queue));
        MUST(cuEventSynchronize(done));
        MUST(cuCtxDestroy(context));
    }
    return unused;
}

/* Each context's handles are freed with it, and go to the other threads' at once. */
SCENARIO(threads_create_load_launch_and_destroy) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, create_load_launch_destroy, NULL));
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_join(threads[i], NULL));
}

SCENARIO(unrelated_library_unloaded) {
    CUlibrary unrelated;
    create(&a);
    CUfunction function = library_function("busy"); /* @got */
    MUST(cuLibraryLoadData(&unrelated, EMPTY_KERNEL, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryUnload(unrelated));
    create(&b);
    SHOW(launch_with(function, NULL, 0)); /* @used */
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

static void make_many_events(void) {
    CUevent other;
    for (int i = 0; i < 6000; i++)
        MUST(cuEventCreate(&other, 0));
}

SCENARIO(dead_function_among_many_events) {
    create(&b);
    create(&a);
    CUfunction function = load_kernel(); /* @made */
    make_many_events();
    SHOW(cuCtxDestroy(a));        /* @ended */
    SHOW(launch(function, NULL)); /* @used */
    SHOW(cuCtxDestroy(b));
}

/* As cuFFT does. */
static CUfunction get_function_unseen(void) {
    CUresult (*get)(CUfunction *, CUmodule, const char *) = past_the_shim("cuModuleGetFunction");
    CUfunction function;
    MUST(cuModuleLoadData(&module, EMPTY_KERNEL)); /* @loaded */
    MUST(get(&function, module, "nop"));
    return function;
}

SCENARIO(unseen_function_in_other_context) {
    create(&a);
    CUfunction function = get_function_unseen();
    create(&b);
    SHOW(launch(function, NULL)); /* @used */
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

/* As cuFFT does around its work. */
static void push_and_pop(CUcontext context) {
    MUST(cuCtxPushCurrent(context));
    MUST(cuCtxPopCurrent(&popped));
}

SCENARIO(switched_between_balanced_pops) {
    create_floating(&b);
    create(&a);
    CUfunction function = get_function_unseen();
    push_and_pop(a);
    for (int i = 0; i < 2; i++)
        MUST(cuCtxSetCurrent(b)); /* @switched */
    push_and_pop(a);
    SHOW(launch(function, NULL));
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

SCENARIO(pushed_where_another_was_popped) {
    create_floating(&b);
    create(&a);
    CUfunction function = get_function_unseen();
    push_and_pop(a);
    MUST(cuCtxPopCurrent(&popped));
    push_and_pop(b);
    MUST(cuCtxPushCurrent(b)); /* @pushed */
    SHOW(launch(function, NULL));
    MUST(cuCtxPopCurrent(&popped));
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

SCENARIO(popped_before_the_launch) {
    create(&b);
    create(&a);
    CUfunction function = get_function_unseen();
    MUST(cuCtxPopCurrent(&popped)); /* @too_early */
    SHOW(launch(function, NULL));
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

static void launch_unseen_after_its_end(void) {
    create(&a);
    CUfunction function = get_function_unseen();
    SHOW(launch(function, NULL));
    SHOW(cuCtxDestroy(a));        /* @ended */
    SHOW(launch(function, NULL)); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(unseen_function_outlives_context) {
    create(&b);
    launch_unseen_after_its_end();
}

SCENARIO(unseen_function_outlives_context_beside_a_module) {
    create(&b);
    get_function_unseen();
    launch_unseen_after_its_end();
}

/* The module is older than the death, and only the function is new. */
SCENARIO(unseen_function_of_an_older_module) {
    CUresult (*get)(CUfunction *, CUmodule, const char *) = past_the_shim("cuModuleGetFunction");
    CUmodule older;
    CUfunction function;
    create(&b);
    MUST(cuModuleLoadData(&older, EMPTY_KERNEL));
    create(&a);
    SHOW(launch(get_function_unseen(), NULL));
    SHOW(cuCtxDestroy(a));
    MUST(get(&function, older, "nop"));
    SHOW(launch(function, NULL));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(unseen_function_for_each_context) {
    for (int round = 0; round < 3; round++) {
        create(&a);
        SHOW(launch(get_function_unseen(), NULL));
        SHOW(cuCtxDestroy(a));
    }
}
