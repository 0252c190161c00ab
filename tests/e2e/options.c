/* The CTXSAN_* variables that shape what the shim says, writes and does at an error. */
#include "tests/support/findings.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define DOUBLE_DESTROY "scenarios double_destroy"

TestSuite(options, .init = needs_stand_in);

Test(options, default_folder_is_fixed_at_start_up) {
    const char *start = scratch_folder(), *later = scratch_folder();
    struct run *run = RUN("cases change_folder_first", later, .folder = start,
                          .env = {"CTXSAN_DIR"}, .logs = format("%s/ctxsan-reports", start));
    EXPECT(run, count_logs(run) == 1 && rmdir(later) == 0);
}

Test(options, folder_is_made_with_its_parents) {
    expect_findings(RUN(DOUBLE_DESTROY, .logs = format("%s/one two/журнал", scratch_folder())),
                    "error double-destroy");
}

Test(options, runs_in_one_folder_do_not_mix) {
    struct run *first = RUN(DOUBLE_DESTROY, .env = {"CTXSAN_RUN=nightly 7"});
    EXPECT(first, has_text(record_of(first, "header"), "run", "nightly 7"));
    struct run *second = RUN("scenarios pop_empty", .logs = first->launch.logs);
    EXPECT(second, count_logs(second) == 2);
    expect_findings(second, "warning unbalanced-pop");
}

Test(options, checks_lower_raise_and_switch_off) {
    expect_findings(
        RUN("scenarios destroy_on_other_thread",
            .env = {"CTXSAN_CHECKS= Destroy-While-Current=WARNING , use-after-destroy=off"}),
        "warning destroy-while-current; no use-after-destroy");
    expect_findings(RUN("scenarios pop_empty", .env = {"CTXSAN_CHECKS=unbalanced-pop=error"}),
                    "error unbalanced-pop");
    expect_findings(RUN("scenarios leak", .env = {"CTXSAN_CHECKS=context-leak=note"}),
                    "note context-leak");
}

Test(options, quiet_prints_nothing_and_logs_all) {
    struct run *run = RUN(DOUBLE_DESTROY, .env = {"CTXSAN_VERBOSITY=quiet"});
    expect_text(run, "stderr", run->err, "");
    expect_findings(run, "error double-destroy unprinted");
}

Test(options, normal_prints_nothing_for_a_note) {
    struct run *run = RUN("scenarios destroy_own_top");
    expect_text(run, "stderr", run->err, "");
    expect_findings(run, "note destroy-while-current");
}

Test(options, notes_are_printed_on_request) {
    struct run *run = RUN("scenarios destroy_own_top", .env = {"CTXSAN_VERBOSITY=notes"});
    EXPECT(run, strstr(run->err, "note[destroy-while-current]: "));
}

Test(options, exit_code) {
    static const struct {
        const char *command;
        int status;
    } rows[] = {
        {DOUBLE_DESTROY, 42},
        {"scenarios leak", 42},
        {"scenarios pop_empty", 0},
        {"cases library_cleans_up_in_destructor", 0},
        {"cases fault_then_exit_status 5", 5},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        struct run *run = RUN(rows[i].command, .env = {"CTXSAN_EXITCODE=42"});
        expect_status(run, rows[i].status);
        expect_text(run, "the output", run->out, run_natively(run)->out);
    }
}

static void check_stop_at_error(const char *setting, int signal) {
    struct run *run = RUN(DOUBLE_DESTROY, .env = {setting});
    expect_status(run, 128 + signal);
    expect_findings(run, "error double-destroy @again");
    expect_status(RUN("scenarios pop_empty", .env = {setting}), 0);
}

Test(options, on_error_abort) {
    check_stop_at_error("CTXSAN_ON_ERROR=abort", SIGABRT);
}

Test(options, on_error_trap) {
    check_stop_at_error("CTXSAN_ON_ERROR=trap", SIGTRAP);
}

static void check_suppression(const char *command, const char *text, const char *findings) {
    const char *path = format("%s/suppressions", scratch_folder());
    write_text(path, text);
    struct run *run =
        RUN(command, .env = {format("CTXSAN_SUPPRESSIONS=%s", path), "CTXSAN_EXITCODE=42"});
    expect_findings(run, findings);
    expect_status(run, strstr(findings, "error") ? 42 : 0);
}

Test(options, shim_suppresses_by_library) {
    check_suppression("cases library_ends_primary_it_never_took",
                      "# theirs\r\nover-release:libneighbour*\r\n", "no over-release");
}

Test(options, shim_suppresses_by_function) {
    check_suppression("cases library_ends_primary_it_never_took",
                      "over-release:neighbour_release\n", "no over-release");
}

Test(options, shim_suppresses_leaks) {
    check_suppression("scenarios leak", "context-leak:scenarios\n", "no context-leak");
}

Test(options, suppression_of_another_check_or_library_hides_nothing) {
    check_suppression(DOUBLE_DESTROY, "context-leak:*\ndouble-destroy:libother.so\n",
                      "error double-destroy");
}

static const cJSON *last_set(struct run *run) {
    return first_with(member(finding_of(run, "use-after-destroy"), "events"), "call",
                      "cuCtxSetCurrent");
}

Test(options, first_stack_is_reused_and_labelled) {
    struct run *run = RUN("cases binds_through_one_function");
    EXPECT(run,
           event_passes(last_set(run), "first") && cJSON_IsTrue(member(last_set(run), "reused")));
}

Test(options, all_stacks_are_exact) {
    struct run *run = RUN("cases binds_through_one_function", .env = {"CTXSAN_STACKS=all"});
    EXPECT(run,
           event_passes(last_set(run), "second") && !cJSON_IsTrue(member(last_set(run), "reused")));
}

Test(options, stack_depth) {
    struct run *run = RUN(DOUBLE_DESTROY, .env = {"CTXSAN_STACK_DEPTH=2"});
    const cJSON *record;
    EXPECT(run, count_records(run, "stack") > 0);
    cJSON_ArrayForEach (record, records_of(run))
        EXPECT(run, !has_text(record, "type", "stack") ||
                        cJSON_GetArraySize(member(record, "frames")) == 2);
}

Test(options, trace_is_off_by_default) {
    struct run *run = RUN("scenarios balanced");
    EXPECT(run, count_records(run, "context") == 1 && count_records(run, "trace") == 0);
}

Test(options, trace_has_every_bind_in_order) {
    struct run *run = RUN("scenarios set_replaces_top", .env = {"CTXSAN_TRACE= Yes "});
    const char *steps = "";
    const cJSON *record;
    cJSON_ArrayForEach (record, records_of(run))
        if (has_text(record, "type", "trace") && !has_text(record, "op", "destroy") &&
            !has_text(record, "op", "exit"))
            steps =
                format("%s%s %ld, ", steps, text_of(record, "op"), number_of(record, "context"));
    expect_text(run, "the trace", steps, "create 1, pop -1, create 2, set 1, pop -1, ");
}

Test(options, max_log_drops_the_trace_first) {
    struct run *run =
        RUN("hostile many_binds_then_fault", .env = {"CTXSAN_TRACE=1", "CTXSAN_MAX_LOG=256k"});
    expect_findings(run, PLANTED_FAULT);
    EXPECT(run, log_bytes(run) <= 256 << 10);
    EXPECT(run, has_text(record_of(run, "lost"), "what", "trace") && is_complete(run));
}

Test(options, max_log_drops_findings_last) {
    struct run *run =
        expect_unchanged(RUN("hostile long_story 2000", .env = {"CTXSAN_MAX_LOG=32K"}));
    expect_findings(run, PLANTED_FAULT "; error no-context @contextless");
    EXPECT(run, log_bytes(run) <= 32 << 10);
    EXPECT(run, has_text(record_of(run, "lost"), "what", "records") && !is_complete(run));
}

Test(options, bad_setting_gets_one_line_and_the_default) {
    static const char *const settings[] = {"CTXSAN_CHECKS=double-destory=off",
                                           "CTXSAN_VERBOSITY=loud",
                                           "CTXSAN_EXITCODE=300",
                                           "CTXSAN_ON_ERROR=explode",
                                           "CTXSAN_STACKS=some",
                                           "CTXSAN_STACK_DEPTH=0",
                                           "CTXSAN_TRACE=maybe",
                                           "CTXSAN_MAX_LOG=big",
                                           "CTXSAN_DEVICES=first",
                                           "CTXSAN_FORBID=all",
                                           "CTXSAN_MAX_CONTEXTS=-1",
                                           "CTXSAN_VERBOSE=1"};
    size_t usual_lines = count_occurrences(RUN(DOUBLE_DESTROY)->err, "\n");
    for (size_t i = 0; i < COUNT(settings); i++) {
        struct run *run = RUN(DOUBLE_DESTROY, .env = {settings[i]});
        expect_status(run, 0);
        expect_findings(run, "error double-destroy");
        EXPECT(run, strstr(run->err, format("%.*s", (int)strcspn(settings[i], "="), settings[i])));
        EXPECT(run, count_occurrences(run->err, "\n") == usual_lines + 1);
    }
}

/* The shim puts its own values in these two variables. */
Test(options, bad_settings_that_are_replaced_are_still_named) {
    struct run *run = RUN(DOUBLE_DESTROY, .folder = scratch_folder(),
                          .env = {format("CTXSAN_RUN=%0300d", 1), format("CTXSAN_DIR=%05000d", 1)});
    expect_status(run, 0);
    EXPECT(run, strstr(run->err, "CTXSAN_RUN: bad") && strstr(run->err, "CTXSAN_DIR: bad"));
}

Test(options, unreadable_suppressions_are_named_with_the_reason) {
    static const char *const rows[][2] = {
        {"absent", "no such file"}, {"pipe", "it is a pipe"}, {".", "it is a folder"}};
    const char *folder = scratch_folder();
    cr_assert(mkfifo(format("%s/pipe", folder), 0600) == 0);
    for (size_t i = 0; i < COUNT(rows); i++) {
        const char *path = format("%s/%s", folder, rows[i][0]);
        struct run *run = RUN(DOUBLE_DESTROY, .env = {format("CTXSAN_SUPPRESSIONS=%s", path)});
        expect_status(run, 0);
        EXPECT(run, strstr(run->err, format("%s: cannot read suppressions: %s", path, rows[i][1])));
        EXPECT(run, strstr(run->err, "error[double-destroy]"));
    }
}
