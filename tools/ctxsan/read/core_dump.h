/* What a GPU core dump tells of the fault that made the driver write it. */
#pragma once

#include "tools/ctxsan/symbols/stack.h"

enum fault_kind {
    FAULT_ADDRESS,
    FAULT_ALIGNMENT,
    FAULT_ASSERTION,
    FAULT_TRAP,
    FAULT_STACK,
    FAULT_OTHER
};

struct gpu_fault {
    enum fault_kind kind;
    const char *exception; /* "an illegal address" */
    int64_t written;       /* seconds since 1970, or 0 */

    const char *kernel;  /* mangled; NULL if the dump does not tell */
    struct stack *stack; /* resolved; or NULL */
    bool imprecise;      /* the stack is where the thread stopped, which may be after the fault */
    bool other_grids;    /* a second launch faulted at the same moment */

    /* The rest is known only if the thread was still there when the GPU stopped. */
    bool has_grid;
    uint64_t grid_id;
    uint32_t grid[3], block[3], block_index[3], thread_index[3];
    const uint8_t *parameters;
    size_t parameter_size;
};

/* The result is in the pool. Returns NULL, and why in `*problem`: a phrase that follows the file's
 * name. Source files with relative paths are looked for in `cwd`. */
const struct gpu_fault *core_dump_read(const char *path, const char *cwd, const char **problem);
