/* What an allocating call asks for, read from its arguments. */
#pragma once

#include "lib/common/status_file.h"
#include "shim/driver/entries.h"

enum {
    PLACE_OF_CONTEXT = PLACE_COUNT /* the current context's GPU, or for a pool its stream's */
};

struct demand {
    enum memory_kind kind; /* 0: the call allocates nothing */
    unsigned place;
    int64_t size; /* an array's is without the driver's padding */
};

/* For a call that succeeded or ran out of memory, so that its pointers are sound. */
struct demand demand_of(enum entry entry, const uintptr_t *arguments, bool succeeded);

unsigned place_of_pool(const void *properties); /* a CUmemPoolProps that the driver accepted */
