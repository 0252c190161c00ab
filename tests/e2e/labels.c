/* Findings carry the labels that held, and a thread can ignore the faults that it makes. */
#include "tests/support/findings.h"

#include <signal.h>

TestSuite(labels, .init = needs_stand_in);

/* The labels of the finding's first event for this call, outermost first, with slashes between. */
static void expect_labels(struct run *run, const char *check, const char *call,
                          const char *wanted) {
    const cJSON *label, *event = first_with(member(finding_of(run, check), "events"), "call", call);
    const char *joined = "";
    EXPECT(run, event);
    cJSON_ArrayForEach (label, member(event, "labels")) {
        joined = format("%s%s%s", joined, *joined ? "/" : "", label->valuestring);
    }
    expect_text(run, "labels", joined, wanted);
}

Test(labels, open_no_log) {
    struct run *run = expect_unchanged(RUN("cases labels_without_cuda"));
    expect_status(run, 0);
    EXPECT(run, !*run->err && count_logs(run) == 0);
}

Test(labels, nest_from_before_the_first_call) {
    struct run *run = expect_unchanged(RUN("cases labels_nest"));
    const cJSON *finding = finding_of(run, "double-destroy");
    const cJSON *labels = member(cJSON_GetArrayItem(member(finding, "events"), 0), "labels");
    EXPECT(run, has_text(finding, "label", "own") && cJSON_GetArraySize(labels) == 3);
    EXPECT(run, !strcmp(cJSON_GetArrayItem(labels, 0)->valuestring, "outer"));
    EXPECT(run, !strncmp(cJSON_GetArrayItem(labels, 1)->valuestring, "in\"ner\n", 7));
    expect_labels(run, "unbalanced-pop", "cuCtxPopCurrent", "");
}

Test(labels, start_from_the_variable_which_no_pop_takes) {
    struct run *run = RUN("cases labels_nest", .env = {"CTXSAN_LABEL=nightly job"});
    expect_labels(run, "unbalanced-pop", "cuCtxPopCurrent", "nightly job");
}

Test(labels, of_the_process_reach_every_thread_and_a_threads_own_no_other) {
    struct run *run = expect_unchanged(RUN("cases labels_of_threads"));
    expect_labels(run, "double-destroy", "cuCtxDestroy", "everyone's/worker's");
    expect_labels(run, "unbalanced-pop", "cuCtxPopCurrent", "everyone's/main's");
}

Test(labels, survive_fork) {
    struct run *run = RUN("cases labels_across_fork");
    expect_labels(run, "use-after-fork", "cuInit", "starting");
    expect_labels(run, "use-after-fork", "fork", "forking");
    expect_labels(run, "use-after-fork", "cuDevicePrimaryCtxRetain", "forking/child");
}

Test(labels, stay_sound_in_a_child_forked_while_other_threads_change_them) {
    struct run *run = RUN("cases labels_while_forking");
    expect_status(run, 0);
    expect_findings(run, "warning unbalanced-pop x20 @popped");
    expect_labels(run, "unbalanced-pop", "cuCtxPopCurrent", "parent's");
}

Test(labels, too_deep_stay_balanced_and_too_long_are_cut_between_characters) {
    struct run *run = RUN("cases labels_too_deep_and_too_long");
    const char *label = text_of(finding_of(run, "double-destroy"), "label");
    EXPECT(run, strlen(label) > 500 && strlen(label) <= 511 && strstr(label, "上...#"));
}

Test(labels, a_million_keep_memory_and_the_log_flat_and_old_ones_right) {
    struct run *run = RUN("cases labels_for_a_month 1000000");
    EXPECT(run, strstr(run->out, "flat") && log_bytes(run) < 64L * 1024);
    EXPECT(run, count_with(findings_of(run), "check", "context-leak") == 1);
    expect_labels(run, "context-leak", "cuCtxCreate", "the first client");
    const cJSON *events = member(finding_of(run, "double-destroy"), "events");
    EXPECT(run, count_with(events, "label", "the closer") == 1);
    EXPECT(run, strstr(run->err, "1 suppressed"));
}

Test(labels, ignoring_covers_one_thread) {
    struct run *run = expect_unchanged(RUN("cases ignored_on_one_thread"));
    expect_findings(run, "warning unbalanced-pop x1 @popped; no double-destroy");
    EXPECT(run, cJSON_GetArraySize(member(report_of(run), "suppressed")) == 2);
}

Test(labels, ignoring_holds_off_an_abort_until_the_pop) {
    struct run *run = RUN("cases ignored_until_the_pop", .env = {"CTXSAN_ON_ERROR=abort"});
    expect_status(run, 128 + SIGABRT);
    const char *survived = strstr(run->out, "survived");
    EXPECT(run, survived && !strstr(survived + 1, "survived"));
    expect_findings(run, "error double-destroy x1 @again");
}

static void expect_room_for_the_error(struct run *run) {
    expect_findings(run, "error double-destroy x1 @again; no unbalanced-pop");
    EXPECT(run, log_bytes(run) < 2048L * 1024);
    EXPECT(run, !count_records(run, "lost"));
}

Test(labels, ignored_faults_never_crowd_out_an_error) {
    expect_room_for_the_error(RUN("cases excused_in_each_request"));
    expect_room_for_the_error(RUN("cases excused_in_each_request", .env = {"CTXSAN_MAX_LOG=64K"}));
}
