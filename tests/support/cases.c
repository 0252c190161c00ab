#include "tests/support/cases.h"

void check_case(const char *name, enum needs needs, const char *findings) {
    if (needs == STAND_IN)
        needs_stand_in();
    struct run *run = RUN("cases", name);
    expect_findings(run, findings);
    expect_stacks_start_at_calls(run);

    const struct run *stand_in = RUN("cases", name, .native = true, .driver = DRIVER_STAND_IN);
    expect_status(stand_in, 0);
    expect_text(run, "the answers, as the stand-in alone gives them,", run->out, stand_in->out);
    expect_status(run, 0);
}
