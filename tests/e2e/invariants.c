/* The scenarios and cases again, under a shim that aborts when its model does not hold together. */
#include "tests/support/run.h"

static void check_holds(const char *program, const char *name) {
    needs_stand_in();
    const struct run *run = RUN(program, name, .shim = "O0/lib/libctxsan.so");
    EXPECT(run, !strstr(run->err, "invariants.c"));
    expect_status(run, RUN(program, name)->status);
}

#define CASE(name, ...)              \
    Test(invariants, case_##name) {  \
        check_holds("cases", #name); \
    }
#include "tests/e2e/cases.def"

#define SCENARIO(name, ...)              \
    Test(invariants, scenario_##name) {  \
        check_holds("scenarios", #name); \
    }
#include "tests/e2e/scenarios.def"
