/* Correct programs that resemble faulty ones, and faults that resemble correct programs. */
#include "tests/programs/common/kernels.h"
#include "tests/programs/libraries/neighbour.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <unistd.h>

static CUfunction function_of_library(CUlibrary *library) {
    CUkernel kernel;
    CUfunction function;
    MUST(cuLibraryLoadData(library, EMPTY_KERNEL, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetKernel(&kernel, *library, "nop"));
    MUST(cuKernelGetFunction(&function, kernel));
    return function;
}

SCENARIO(library_reloaded_under_other_context) {
    CUlibrary library;
    create(&a);
    function_of_library(&library);
    MUST(cuLibraryUnload(library));
    pop();
    create(&b);
    CUfunction function = function_of_library(&library);
    SHOW(cuCtxDestroy(a));
    SHOW(launch(function, NULL));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(graph_built_under_other_context) {
    CUgraph graph;
    CUgraphNode node;
    CUgraphExec exec;
    create(&b);
    CUDA_KERNEL_NODE_PARAMS kernel = {.func = load_kernel()};
    create(&a);
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphAddKernelNode(&node, graph, NULL, 0, &kernel));
    SHOW(cuCtxDestroy(a));
    SHOW(cuGraphInstantiate(&exec, graph, 0));
    SHOW(cuCtxDestroy(b));
}

static void borrow_primary(void) {
    retain();
    MUST(cuDevicePrimaryCtxRelease(0));
}

/* As a library loaded with RTLD_DEEPBIND does. */
SCENARIO(primary_held_out_of_sight) {
    CUresult (*unseen)(CUcontext *, CUdevice) = past_the_shim("cuDevicePrimaryCtxRetain");
    MUST(unseen(&primary, 0));
    set_primary();
    borrow_primary();
    work();
}

SCENARIO(balanced_site_beside_singletons) {
    MUST(cuDevicePrimaryCtxRetain(&primary, 0));
    for (volatile int i = 0; i < 5; i++) {
        borrow_primary();
        if (i == 0)
            MUST(cuDevicePrimaryCtxRetain(&a, 0));
        if (i == 0)
            MUST(cuDevicePrimaryCtxRetain(&b, 0));
    }
}

static sem_t bound;
static bool destroy_late;

static void *bind_and_idle(void *unused) {
    set_a();
    sem_post(&bound);
    pause();
    return unused;
}

__attribute__((destructor)) static void late_destroy(void) {
    if (destroy_late)
        SHOW(cuCtxDestroy(a));
}

SCENARIO(destroy_refused_under_idle_thread) {
    pthread_t thread;
    create_floating(&a);
    sem_init(&bound, 0, 0);
    pthread_create(&thread, NULL, bind_and_idle, NULL);
    sem_wait(&bound);
    destroy_late = true;
}

static void destroy_a(void) {
    SHOW(cuCtxDestroy(a)); /* @deep_destroy */
}

SCENARIO(current_after_deep_stack) {
    create(&a);
    for (int i = 0; i < 70; i++)
        MUST(cuCtxPushCurrent(a));
    for (int i = 0; i < 70; i++)
        MUST(cuCtxPopCurrent(&popped));
    on_worker(destroy_a);
    end_worker();
}

/* As Numba's cuda.close() does to the reference that cuda.core releases at exit. */
SCENARIO(stolen_reference_released_again) {
    retain();
    SHOW(neighbour_release());
    SHOW(cuDevicePrimaryCtxRelease(0)); /* @victim */
}

SCENARIO(library_leaves_its_new_context) {
    create(&a);
    neighbour_create(&b);
    work();
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}
