/* A cached stack is the caller's own, or is labelled as reused. */
#include "tests/support/findings.h"

TestSuite(twins, .init = needs_stand_in);

static const cJSON *allocation_of(struct run *run) {
    return first_with(member(finding_of(run, "use-after-destroy"), "events"), "call", "cuMemAlloc");
}

#define TWINS(name)                                                                     \
    Test(twins, name) {                                                                 \
        struct run *run = RUN("cases twins_" #name);                                    \
        const cJSON *event = allocation_of(run);                                        \
        EXPECT(run, event_passes(event, "weights") && !event_passes(event, "scratch")); \
        EXPECT(run, cJSON_IsFalse(member(event, "reused")));                            \
    }

TWINS(near_the_call)
TWINS(far_above_the_call)
TWINS(with_frames_of_changing_size)

Test(twins, what_cannot_be_checked_is_labelled) {
    struct run *run = RUN("cases twins_above_a_signal");
    EXPECT(run, cJSON_IsTrue(member(allocation_of(run), "reused")));
    run = RUN("cases twins_above_a_signal", .env = {"CTXSAN_STACKS=all"});
    EXPECT(run, event_passes(allocation_of(run), "weights"));
    EXPECT(run, cJSON_IsFalse(member(allocation_of(run), "reused")));
}
