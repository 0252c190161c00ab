/* The memory that the shim adds is small, and does not grow with calls or threads. */
#include "tests/support/findings.h"

#include <stdlib.h>

enum {
    MOST_ADDED_KIB = 4096,
    MOST_GROWTH_KIB = 256
};

struct resident {
    long warm, midway, last;
};

static struct resident resident_of(const struct run *run) {
    struct resident kib;
    char *rest;
    expect_status(run, 0);
    kib.warm = strtol(run->out, &rest, 10);
    kib.midway = strtol(rest, &rest, 10);
    kib.last = strtol(rest, &rest, 10);
    EXPECT(run, kib.warm > 0 && kib.last > 0);
    return kib;
}

/* Its stretches are ten million calls, then 100,000 short-lived threads. */
Test(footprint, small_and_flat, .init = needs_stand_in) {
    struct run *run = RUN("hostile footprint", .env = {"CTXSAN_CUPTI=off"});
    struct resident with = resident_of(run), without = resident_of(run_natively(run));
    if (with.last - without.last >= MOST_ADDED_KIB)
        fail(run, "without the shim it ends at %ld KiB", without.last);
    EXPECT(run, with.midway - with.warm < MOST_GROWTH_KIB);
    EXPECT(run, with.last - with.midway < MOST_GROWTH_KIB);
    expect_findings(run, "");
    EXPECT(run, log_bytes(run) < 64 << 10);
}

/* After a warm-up of 75,000 allocations that died with their contexts, twice as many more do. */
Test(footprint, dead_handles_are_forgotten, .init = needs_stand_in) {
    struct run *run =
        RUN("hostile dead_handles", .env = {"CTXSAN_CUPTI=off", "SIM_CUDA_MEMORY_MIB=4000000"});
    struct resident kib = resident_of(run);
    EXPECT(run, kib.last - kib.warm < MOST_GROWTH_KIB);
    expect_findings(run, "");
}

/* After a warm-up of 2,000 threads that each keep three references, 8,000 more do. */
Test(footprint, references_of_dead_threads_are_merged, .init = needs_stand_in) {
    struct run *run = RUN("hostile references_of_dead_threads", .env = {"CTXSAN_CUPTI=off"});
    struct resident kib = resident_of(run);
    EXPECT(run, kib.last - kib.warm < MOST_GROWTH_KIB);
    expect_findings(run, "warning primary-leak @kept_by_thread");
}

Test(footprint, resources_are_logged_only_when_cited, .init = needs_stand_in) {
    struct run *run = RUN("scenarios foreign_but_legal");
    char *log = cJSON_PrintUnformatted(records_of(run));
    char *totals = strstr(log, "{\"type\":\"memory\"");
    cr_assert(totals, "the log does not end with the memory's holders");
    *totals = '\0';
    EXPECT(run, strstr(log, "cuCtxCreate") && !strstr(log, "cuStream") && !strstr(log, "cuEvent") &&
                    !strstr(log, "cuMem"));
}
