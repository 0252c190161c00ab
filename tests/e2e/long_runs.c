/* A flat live set keeps the log flat, and the log tells the truth however the process ends. */
#include "tests/support/findings.h"

#include <stdio.h>

TestSuite(long_runs, .init = needs_stand_in);

#define LATER "error context-leak x1 @later_leak; error double-destroy @later_error"

static struct run *rounds(const char *program, int count, const char *ending) {
    char *command;
    cr_assert(asprintf(&command, "cases %s %d %s", program, count, ending) > 0);
    return RUN(command, .launcher = true);
}

static void expect_flat(const char *program, const char *findings) {
    struct run *small = rounds(program, 500, "return"), *large = rounds(program, 5000, "return");
    expect_findings(large, findings);
    EXPECT(large, is_complete(large));
    EXPECT(large, log_bytes(large) < log_bytes(small) * 5 / 4);
}

Test(long_runs, overlapping_retains) {
    expect_flat("overlapping_retains", LATER "; no primary-leak");
}

Test(long_runs, short_lived_threads) {
    expect_flat("short_lived_threads", LATER "; no primary-leak");
}

Test(long_runs, references_handed_to_the_main_thread) {
    expect_flat("references_handed_to_the_main_thread", LATER "; no primary-leak");
}

Test(long_runs, created_churn) {
    expect_flat("created_churn", LATER "; note context-churn x5000 @churned");
}

Test(long_runs, primary_churn) {
    expect_flat("primary_churn", LATER "; note context-churn x5000 @churned; no primary-leak");
}

Test(long_runs, green_churn) {
    expect_flat("green_churn", LATER "; note context-churn x5000 @churned");
}

Test(long_runs, threads_that_keep_one_each_are_a_note_with_their_count) {
    expect_findings(rounds("many_threads_keep_one_each", 1000, ""),
                    "note primary-leak x1000 @kept");
}

static bool says_that_it_is_behind(struct run *run) {
    return strstr(cJSON_PrintUnformatted(report_of(run)), "lower bounds");
}

Test(long_runs, a_leak_at_a_busy_line_is_found) {
    struct run *run = rounds("leak_at_a_busy_line", 1500, "return");
    expect_findings(run,
                    "error context-leak x1 @busy_create; warning primary-leak x2 @busy_retain");
    EXPECT(run, !says_that_it_is_behind(run));
}

Test(long_runs, a_leak_at_a_busy_line_is_found_without_an_exit_handler) {
    expect_findings(rounds("leak_at_a_busy_line", 1500, "_exit"),
                    "error context-leak x1 @busy_create unprinted; warning primary-leak x2 "
                    "@busy_retain unprinted");
}

Test(long_runs, a_killed_process_shows_no_false_leak) {
    struct run *run = rounds("overlapping_retains", 3000, "kill");
    expect_findings(run, "note context-leak x1 @later_leak; error double-destroy; no primary-leak");
    EXPECT(run, is_complete(run) && says_that_it_is_behind(run));
}

Test(long_runs, a_killed_process_has_a_lower_bound_of_its_churn) {
    struct run *run = rounds("created_churn", 3000, "kill");
    expect_findings(run, "note context-leak x1 @later_leak; error double-destroy");
    long count = number_of(finding_of(run, "context-churn"), "count");
    EXPECT(run, count > 3000 * 7 / 8 && count <= 3000 && says_that_it_is_behind(run));
}

Test(long_runs, a_finding_brings_its_context_into_the_log) {
    expect_findings(RUN("cases error_at_a_busy_line"),
                    "error double-destroy @busy_create @busy_destroy; note context-churn x1000; no "
                    "context-leak");
}
