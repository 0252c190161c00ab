#include "shim/host/clock.h"

static struct timespec start;

struct timespec clock_start(void) {
    clock_gettime(CLOCK_REALTIME, &start);
    return start;
}

int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t passed = (now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec;
    return passed < 0 ? 0 : passed;
}
