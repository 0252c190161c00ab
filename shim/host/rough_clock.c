#include "shim/host/rough_clock.h"

static struct timespec zero;

void rough_clock_start(const struct timespec *start) {
    zero = *start;
}

int64_t clock_roughly(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    int64_t passed = (now.tv_sec - zero.tv_sec) * 1000000000 + now.tv_nsec - zero.tv_nsec;
    return passed < 0 ? 0 : passed;
}
