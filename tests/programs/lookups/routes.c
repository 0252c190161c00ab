/* Finding the driver's functions at run time. The argument is a CUDA version. */
#include "tests/programs/common/exercise.h"
#include "tests/programs/lookups/driver.h"

static __typeof__(cuGetProcAddress) *first_resolver;
static __typeof__(cuGetProcAddress_v2) *second_resolver;
static void *library;

static void *by_dlsym(const char *name, int version, bool per_thread) {
    return dlsym(library, export_symbol(export_index(name, version, per_thread)));
}

static cuuint64_t flags_for(bool per_thread) {
    return per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_DEFAULT;
}

static void *by_first_resolver(const char *name, int version, bool per_thread) {
    void *function;
    MUST(first_resolver(name, &function, version, flags_for(per_thread)));
    return function;
}

static void *by_second_resolver(const char *name, int version, bool per_thread) {
    void *function;
    CUdriverProcAddressQueryResult status;
    MUST(second_resolver(name, &function, version, flags_for(per_thread), &status));
    MUST(status);
    return function;
}

PROGRAM(dlsym) {
    library = open_driver();
    exercise(by_dlsym, (int)number_argument(0));
}

PROGRAM(default_scope) {
    open_library("libcuda.so.1", RTLD_GLOBAL);
    library = RTLD_DEFAULT;
    exercise(by_dlsym, (int)number_argument(0));
}

PROGRAM(first_resolver) {
    first_resolver = FIND(open_driver(), cuGetProcAddress);
    exercise(by_first_resolver, (int)number_argument(0));
}

PROGRAM(second_resolver) {
    second_resolver = FIND(open_driver(), cuGetProcAddress_v2);
    exercise(by_second_resolver, (int)number_argument(0));
}

/* As the runtime does: the resolver in use was itself found through the resolver. */
PROGRAM(resolved_resolver) {
    second_resolver = FIND(open_driver(), cuGetProcAddress_v2);
    second_resolver = by_second_resolver("cuGetProcAddress", 12000, false);
    first_resolver = by_second_resolver("cuGetProcAddress", 11030, false);
    exercise(by_first_resolver, (int)number_argument(0));
}

PROGRAM(resolver_misses) {
    static const struct {
        const char *name;
        int version;
    } queries[] = {{"", 12000},
                   {"cuNothing", 12000},
                   {"cuCtxCreate_v2", 12000},
                   {"cuGreenCtxCreate", 11000},
                   {"cuCtxCreate", 99000}};
    second_resolver = FIND(open_driver(), cuGetProcAddress_v2);
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        void *function = NULL;
        CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SUCCESS;
        int result = second_resolver(queries[i].name, &function, queries[i].version, 0, &status);
        printf("  \"%s\" %d -> %d, status %d, found %d\n", queries[i].name, queries[i].version,
               result, (int)status, function != NULL);
    }
}

PROGRAM(future_function) {
    int answer = 0;
    library = open_driver();
    second_resolver = FIND(library, cuGetProcAddress_v2);
    CUresult (*future)(int *) = by_second_resolver("cuStandInFutureCall", 13000, false);
    MUST(FIND(library, cuInit)(0));
    SHOW(future(&answer));
    SHOW(answer);
}
