/* dlsym, dlerror and dlclose behave as without the shim, however it was optimised. */
#include "tests/support/findings.h"

TestSuite(loader, .init = needs_stand_in);

static void check_unchanged(const char *program, const char *shim, const char *telling_output) {
    struct run *run = expect_unchanged(RUN("lookups", program, .shim = shim));
    expect_status(run, 0);
    EXPECT(run, strstr(run->out, telling_output));
}

#define UNCHANGED(program, telling_output)                                \
    Test(loader, program) {                                               \
        check_unchanged(#program, NULL, telling_output);                  \
    }                                                                     \
    Test(loader, program##_unoptimised) {                                 \
        check_unchanged(#program, "O0/lib/libctxsan.so", telling_output); \
    }

UNCHANGED(scopes, "default from the library: outer\n  next from the library: inner\n")
UNCHANGED(errors, "undefined symbol: cuCtxCreate_v99")
UNCHANGED(pending_error, "libabsent.so")
UNCHANGED(no_new_error, "errno == EDOM -> 1\n  dlerror() == NULL -> 1\n")
UNCHANGED(wrapper_without_driver, "-> 1\n")

Test(loader, driver_closed_and_reopened) {
    expect_findings(expect_unchanged(RUN("lookups driver_closed_and_reopened")),
                    "error context-leak x1 @created");
}

static void check_beside_hook(struct launch launch) {
    launch.command = "lookups dlsym 12050";
    struct run *run = expect_unchanged(run_launch(launch));
    EXPECT(run, count_occurrences(run->out, "the hook saw a pop") == 2);
    expect_findings(run, "error double-destroy @again; warning unbalanced-pop; error no-context");
}

Test(loader, another_hook_comes_first) {
    check_beside_hook((struct launch){.preload_before = target_path("tests/libhook.so")});
}

Test(loader, another_hook_comes_second) {
    check_beside_hook((struct launch){.preload_after = target_path("tests/libhook.so")});
}
