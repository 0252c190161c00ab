/* A reset frees another library's memory, and that library goes on. */
#include "tests/programs/common/kernels.h"
#include "tests/programs/libraries/neighbour.h"

static void reset(void) {
    SHOW(cuDevicePrimaryCtxReset(0)); /* @reset */
    bind_primary(0);
}

static void library_works(void) {
    SHOW(neighbour_launch(library_function("busy"), 0));
    MUST(cuCtxSynchronize());
}

PROGRAM(library_works_after_reset) {
    bind_primary(0);
    neighbour_allocate(BYTES);
    library_works();
    reset();
    library_works();
    library_works();
}

/* Nothing waits for the kernel, so nothing fails. */
PROGRAM(library_allocates_but_passes_old_pointer) {
    bind_primary(0);
    CUdeviceptr old = neighbour_allocate(256 * MIB);
    reset();
    neighbour_allocate(BYTES);
    SHOW(neighbour_launch(library_function("store"), old + 128 * MIB));
}

PROGRAM(library_sets_itself_up_again) {
    bind_primary(0);
    for (int job = 0; job < 3; job++) {
        SHOW(neighbour_launch(library_function("store"), neighbour_allocate(BYTES)));
        MUST(cuCtxSynchronize());
        reset();
    }
}

PROGRAM(library_uploads_a_constant_before_it_allocates) {
    bind_primary(0);
    for (int job = 0; job < 3; job++) {
        CUfunction kernel = library_function("store_gain");
        CUdeviceptr gain;
        MUST(cuLibraryGetGlobal(&gain, NULL, kernel_library, "gain"));
        neighbour_upload(gain, 42);
        SHOW(neighbour_launch(kernel, neighbour_allocate(BYTES)));
        MUST(cuCtxSynchronize());
        reset();
    }
}

PROGRAM(library_sets_itself_up_from_a_pool) {
    bind_primary(0);
    neighbour_allocate(BYTES);
    reset();
    neighbour_upload(neighbour_allocate_from_pool(BYTES), 1);
}

PROGRAM(library_works_in_a_context_that_was_not_reset) {
    bind_primary(0);
    neighbour_allocate(BYTES);
    create(&a);
    CUdeviceptr kept = neighbour_allocate(BYTES);
    SHOW(cuDevicePrimaryCtxReset(0));
    neighbour_upload(kept, 1);
    MUST(cuCtxDestroy(a));
}

PROGRAM(only_the_resetter_works_again) {
    bind_primary(0);
    neighbour_allocate(BYTES);
    MUST(cuMemAlloc(&mem, BYTES));
    reset();
    SHOW(launch_with(library_function("busy"), NULL, 0));
}

PROGRAM(library_freed_all_before_reset) {
    bind_primary(0);
    MUST(cuMemFree(neighbour_allocate(BYTES)));
    reset();
    library_works();
}
