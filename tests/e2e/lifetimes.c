/* Forks, kills, cancellations, constructors and destructors leave the program as it was. */
#include "tests/support/findings.h"

#include <signal.h>

TestSuite(lifetimes, .init = needs_stand_in);

#define HARMLESS(program, findings)                                            \
    Test(lifetimes, program) {                                                 \
        expect_findings(expect_unchanged(RUN("hostile " #program)), findings); \
    }

HARMLESS(fork_under_load, "error no-context @contextless; error use-after-fork x40 @contextless")
HARMLESS(fork_handler_waits_for_a_caller, "")
HARMLESS(fork_without_handlers, "may unbalanced-pop")
HARMLESS(vfork_then_exit, PLANTED_FAULT)
HARMLESS(exit_at_once, PLANTED_FAULT)
HARMLESS(exit_under_load, PLANTED_FAULT "; may unbalanced-push")
HARMLESS(cancelled_thread, PLANTED_FAULT "; error no-context @contextless")
HARMLESS(thread_destructors, PLANTED_FAULT)
HARMLESS(thread_destructor_pops, "no unbalanced-push; no unbalanced-pop")
HARMLESS(fault_in_exit_handler, PLANTED_FAULT)
HARMLESS(small_stack, PLANTED_FAULT)
HARMLESS(constructors_under_load, PLANTED_FAULT)

/* The loader starts later preloads first. */
Test(lifetimes, constructor_runs_before_the_shims) {
    struct run *run = expect_unchanged(
        RUN("hostile one_fault", .preload_after = target_path("tests/libplugin.so")));
    expect_findings(run, PLANTED_FAULT);
    EXPECT(run, count_records(run, "context") == 2);
}

static const char *creating_module(struct run *run, const char *check) {
    const cJSON *event =
        first_with(member(finding_of(run, check), "events"), "call", "cuCtxCreate");
    return basename(text_of(cJSON_GetArrayItem(member(event, "stack"), 0), "module"));
}

Test(lifetimes, frames_outlive_their_library) {
    struct run *run = expect_unchanged(RUN("hostile plugins_come_and_go"));
    expect_findings(
        run, "error context-leak x1 @plugin_created; error double-destroy @again @plugin_created");
    expect_text(run, "the leak's library", creating_module(run, "context-leak"), "libplugin.so");
    expect_text(run, "the other's library", creating_module(run, "double-destroy"),
                "libplugin-twin.so");
}

/* A fault whose call has returned, or whose finding was printed, must be in the log. */
Test(lifetimes, sigkill_loses_no_finding) {
    for (int microseconds = 20; microseconds < 30000; microseconds += microseconds / 4) {
        struct run *run = RUN(format("hostile killed_after %d", microseconds));
        expect_status(run, 128 + SIGKILL);
        size_t logged = count_with(records_of(run), "check", "double-destroy");
        EXPECT(run, logged >= count_occurrences(run->out, "-> 709"));
        EXPECT(run, logged >= count_occurrences(run->err, "error[double-destroy]"));
        expect_findings(run, "error double-destroy; may context-leak");
    }
}

/* The signal comes at each place in turn where the shim holds its lock, until none is left. */
Test(lifetimes, exit_from_a_signal_handler_under_the_lock) {
    const char *output = RUN("hostile exit_from_signal_handler 0", .native = true)->out;
    for (int place = 1;; place++) {
        struct run *run = RUN(format("hostile exit_from_signal_handler %d", place));
        expect_text(run, "the output, as without the shim,", run->out, output);
        EXPECT(run, count_with(records_of(run), "check", "double-destroy") == 1);
        if (run->status == 0 && place > 1)
            break;
        expect_status(run, SIGTERM);
        EXPECT(run, count_occurrences(run->err, "error[") == 1);
    }
}
