/* Flags and second contexts, as the runtime meets them. */
#include "tests/gpu/native/check.h"

#include <cuda.h>
#include <cuda_runtime.h>

static void work(void) {
    void *memory;
    unsigned flags;
    MUST(cudaMalloc(&memory, 64));
    MUST(cudaMemset(memory, 0, 64)); /* @used */
    MUST(cudaMemcpy(memory, "data", 4, cudaMemcpyHostToDevice));
    MUST(cudaGetDeviceFlags(&flags));
    printf("schedule %u\n", flags & cudaDeviceScheduleMask);
    MUST(cudaFree(memory));
}

static void sleep_while_waiting(void) {
    MUST(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync)); /* @flags */
}

static void flags_lost(void) {
    sleep_while_waiting();
    work();
    MUST(cudaDeviceReset()); /* @reset */
    work();
}

static void flags_set_after_each_reset(void) {
    for (int round = 0; round < 2; round++) {
        sleep_while_waiting();
        work();
        MUST(cudaDeviceReset());
    }
}

static void flags_set_while_active(void) {
    work();
    sleep_while_waiting();
    work();
}

int main(int, char **argv) {
    static const program programs[] = {PROGRAM(flags_lost), PROGRAM(flags_set_after_each_reset),
                                       PROGRAM(flags_set_while_active)};
    return run_named(programs, argv[1]);
}
