/* Programs for a shim that is short of disk or memory. */
#include "tests/programs/hostile/load.h"

#include <errno.h>
#include <sys/resource.h>

/* In libfailing.so, when that is preloaded. */
__attribute__((weak)) void failing_begin(void);

SCENARIO(one_fault) {
    plant_fault();
}

/* Logs about a kilobyte a round, with a fault before and after. */
PROGRAM(long_story) {
    if (failing_begin)
        failing_begin();
    MUST(cuInit(0));
    plant_fault();
    for (long round = number_argument(0); round > 0; round--)
        correct_round();
    SHOW(work_without_context());
}

/* The limit comes once the log is open, and so falls within some record. */
SCENARIO(file_size_limit_lowered) {
    plant_fault();
    MUST(setrlimit(RLIMIT_FSIZE, &(struct rlimit){12000, 12000}));
    for (int round = 0; round < 100; round++)
        correct_round();
}

SCENARIO(leak_in_long_story) {
    create_floating(&a); /* @created */
    for (int round = 0; round < 2000; round++)
        correct_round();
}

SCENARIO(many_binds_then_fault) {
    create_floating(&a);
    for (int i = 0; i < 100000; i++) {
        MUST(cuCtxPushCurrent(a));
        MUST(cuCtxPopCurrent(&popped));
    }
    MUST(cuCtxDestroy(a));
    plant_fault();
}

SCENARIO(million_repeats) {
    int refused = 0;
    for (int i = 0; i < 1000000; i++)
        refused += work_without_context() == CUDA_ERROR_INVALID_CONTEXT;
    SHOW(refused);
}

#define KEEPS_ERRNO(call) (errno = EDOM, (void)(call), printf("  %s: %d\n", #call, errno == EDOM))

PROGRAM(errno_kept) {
    KEEPS_ERRNO(cuInit(0));
    KEEPS_ERRNO(cuCtxCreate(&a, NULL, 0, 0));
    KEEPS_ERRNO(cuStreamCreate(&stream, 0));
    KEEPS_ERRNO(cuCtxPushCurrent(a));
    KEEPS_ERRNO(cuCtxDestroy(a));
    KEEPS_ERRNO(cuCtxSynchronize());
    KEEPS_ERRNO(cuCtxSetCurrent(NULL));
    KEEPS_ERRNO(cuCtxPopCurrent(&popped));
    KEEPS_ERRNO(cuDevicePrimaryCtxRetain(&primary, 0));
    KEEPS_ERRNO(cuDevicePrimaryCtxRelease(0));
}
