/* The memory that the shim adds is small, and does not grow with calls or threads. */
#include "tests/support/findings.h"

#include <stdlib.h>

enum {
    MOST_ADDED_KIB = 4096,
    MOST_GROWTH_KIB = 256
};

struct resident {
    long warm, after_calls, after_threads;
};

static struct resident resident_of(const struct run *run) {
    struct resident kib;
    char *rest;
    expect_status(run, 0);
    kib.warm = strtol(run->out, &rest, 10);
    kib.after_calls = strtol(rest, &rest, 10);
    kib.after_threads = strtol(rest, &rest, 10);
    EXPECT(run, kib.warm > 0 && kib.after_threads > 0);
    return kib;
}

Test(footprint, small_and_flat, .init = needs_stand_in) {
    struct run *run = RUN("hostile footprint", .env = {"CTXSAN_CUPTI=off"});
    struct resident with = resident_of(run), without = resident_of(run_natively(run));
    if (with.after_threads - without.after_threads >= MOST_ADDED_KIB)
        fail(run, "without the shim it ends at %ld KiB", without.after_threads);
    EXPECT(run, with.after_calls - with.warm < MOST_GROWTH_KIB);
    EXPECT(run, with.after_threads - with.after_calls < MOST_GROWTH_KIB);
    expect_findings(run, "");
    EXPECT(run, log_bytes(run) < 64 << 10);
}
