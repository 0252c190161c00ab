/* CUDA called from a function that the driver calls. */
#include "tests/programs/common/kernels.h"

static void free_when_done(void *unused) {
    (void)unused;
    SHOW(cuMemFree(workspace)); /* @free_when_done */
}

/* A host function freed a temporary buffer once the kernel that used it had finished. */
PROGRAM(free_in_host_function) {
    open_gpu();
    MUST(cuMemAlloc(&workspace, 4 * MIB));
    MUST(launch_with(store, stream, workspace));
    MUST(cuLaunchHostFunc(stream, free_when_done, NULL)); /* @queued */
    SHOW(cuStreamSynchronize(stream));
}

static void mark_done(void *done) {
    *(bool *)done = true;
}

/* The host function only marks the buffer, and the program's own thread frees it. */
PROGRAM(ok_host_function_defers_free) {
    bool done = false;
    open_gpu();
    MUST(cuMemAlloc(&workspace, 4 * MIB));
    MUST(launch_with(store, stream, workspace));
    MUST(cuLaunchHostFunc(stream, mark_done, &done));
    SHOW(cuStreamSynchronize(stream));
    if (done)
        SHOW(cuMemFree(workspace));
}
