/* Both versions of cuGetProcAddress. They return the exported symbols' own addresses. */
#include "tools/sim/driver.h"

#include <string.h>

/* A profiler may make the driver answer with its own functions. A preload that defines
 * this does likewise; `row` counts the rows of functions.def. */
__attribute__((weak)) void *profiler_substitute(size_t row, void *address);

/* Declared under other C names, so that the table needs no prototypes. */
#define FUNCTION(name, suffix, version) void address_##name##suffix(void) __asm__(#name #suffix);
#include "tools/sim/functions.def"
#undef FUNCTION

static const struct function functions[] = {
#define FUNCTION(name, suffix, version) {#name, #suffix, version, address_##name##suffix},
#include "tools/sim/functions.def"
#undef FUNCTION
};

/* The rows that RESOLVES adds, which the linker gathers. */
extern const struct function added[] __asm__("__start_stand_in_functions");
extern const struct function added_end[] __asm__("__stop_stand_in_functions");

enum {
    LISTED = sizeof functions / sizeof *functions
};

static bool is_per_thread(const struct function *row) {
    return strstr(row->suffix, "_pt") != NULL;
}

static bool is_better(const struct function *row, const struct function *best) {
    return row->version != best->version ? row->version > best->version : is_per_thread(row);
}

static CUdriverProcAddressQueryResult look_up(const char *name, int version, cuuint64_t flags,
                                              void **address) {
    CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    const struct function *best = NULL;
    *address = NULL;
    for (size_t i = 0; i < LISTED + (size_t)(added_end - added); i++) {
        const struct function *row = i < LISTED ? &functions[i] : &added[i - LISTED];
        if (strcmp(row->name, name) != 0)
            continue;
        if (is_per_thread(row) && flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
            continue;
        if (row->version <= version && (!best || is_better(row, best))) {
            best = row;
            *address = profiler_substitute && i < LISTED ? profiler_substitute(i, row->address)
                                                         : row->address;
        }
        status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    }
    return *address ? CU_GET_PROC_ADDRESS_SUCCESS : status;
}

CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status) {
    REQUIRE(name && address && version <= driver_version());
    REQUIRE(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    CUdriverProcAddressQueryResult found = look_up(name, version, flags, address);
    if (status)
        *status = found;
    return CUDA_SUCCESS;
}

/* With no status to give, the first version reports a miss as an error. */
CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags) {
    TRY(cuGetProcAddress_v2(name, address, version, flags, NULL));
    return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
