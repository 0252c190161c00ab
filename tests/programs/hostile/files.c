/* Programs for a shim that is short of disk, memory or descriptors. */
#include "tests/programs/hostile/load.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* As a daemon does; then its own file takes every number that was open, stderr's included. */
SCENARIO(descriptors_replaced) {
    enum {
        SCANNED = 65536,
        MAX_OPEN = 64
    };
    int was_open[MAX_OPEN], count = 0;
    correct_round();
    for (int fd = STDERR_FILENO; fd < SCANNED && count < MAX_OPEN; fd++)
        if (close(fd) == 0)
            was_open[count++] = fd;
    int own = open(argument(0), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < count; i++)
        MUST(dup2(own, was_open[i]) < 0);

    plant_fault();
    int still_open = 0;
    struct stat file;
    for (int i = 0; i < count; i++)
        still_open += fstat(was_open[i], &file) == 0 && file.st_size == 0;
    SHOW(still_open == count);
}

/* Programs count on open giving the lowest number, for one that they have closed. */
PROGRAM(standard_descriptors_closed) {
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    MUST(cuInit(0));
    plant_fault();
    SHOW(open("/dev/null", O_RDONLY));
    SHOW(open("/dev/null", O_WRONLY));
}
