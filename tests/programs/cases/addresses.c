/* Calls that fail with an address where a dead context had memory, for that reason or another. */
#include "tests/programs/common/steps.h"

#include <sys/mman.h>

static _Alignas(1 << 16) char buffer[1 << 16];

static void outlive_registration(void) {
    create(&b);
    create(&a);
    MUST(cuMemHostRegister(buffer, sizeof buffer, 0)); /* @registered */
    SHOW(cuCtxDestroy(a));                             /* @unpinned */
}

SCENARIO(once_registered_memory_is_pageable) {
    outlive_registration();
    SHOW(cuMemcpy(0, (CUdeviceptr)buffer, 4));
    SHOW(cuMemFreeHost(buffer));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(registration_outlives_context) {
    outlive_registration();
    SHOW(cuMemHostUnregister(buffer)); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(host_maps_dead_pinned_address) {
    void *pinned;
    create(&b);
    create(&a);
    MUST(cuMemAllocHost(&pinned, BYTES));
    SHOW(cuCtxDestroy(a));
    /* If the place is taken, something else has mapped it, which serves as well. */
    (void)mmap(pinned, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SHOW(cuMemcpy(0, (CUdeviceptr)pinned, 4));
    SHOW(cuCtxDestroy(b));
}

/* Large, so that the mappings made meanwhile, which go from the top, do not reach its start. */
SCENARIO(copy_from_dead_allocation) {
    create(&b);
    create(&a);
    MUST(cuMemAlloc(&mem, 1 << 28)); /* @made */
    SHOW(cuCtxDestroy(a));           /* @ended */
    SHOW(cuMemcpy(0, mem, 4));       /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(dead_address_as_hint) {
    CUdeviceptr reserved;
    create(&b);
    create(&a);
    MUST(cuMemAlloc(&mem, BYTES));
    SHOW(cuCtxDestroy(a));
    SHOW(cuMemAddressReserve(&reserved, 1 << 21, 3, mem, 0));
    SHOW(cuCtxDestroy(b));
}
