/* Every check at every severity that the scenarios leave out, and the publicly reported faults. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(cases, __VA_ARGS__)
#include "tests/e2e/cases.def"
#undef CASE

Test(cases, leak_in_a_killed_process_is_a_note, .init = needs_stand_in) {
    expect_findings(RUN("cases leak_then_killed", .launcher = true), "note context-leak @created");
}

Test(cases, leak_is_an_error_when_the_launcher_saw_the_exit, .init = needs_stand_in) {
    expect_findings(RUN("cases leak_then_exit_at_once", .launcher = true),
                    "error context-leak @created unprinted");
}

Test(cases, leak_in_a_log_that_lost_records_is_a_note, .init = needs_stand_in) {
    expect_findings(RUN("cases leak_beside_many_contexts", .env = {"CTXSAN_MAX_LOG=128K"}),
                    "note context-leak @created");
}

Test(cases, late_clean_up_is_one_note_for_each_library, .init = needs_stand_in) {
    struct run *run = RUN("cases two_libraries_clean_up_late");
    expect_findings(run, "note after-shutdown @refused; note after-shutdown @lib_refused");
    EXPECT(run, count_with(findings_of(run), "check", "after-shutdown") == 2);
}

Test(cases, context_of_unseen_origin_is_adopted, .init = needs_stand_in) {
    struct run *run = expect_unchanged(RUN("lookups context_of_unseen_origin"));
    expect_findings(run, "");
    EXPECT(run, cJSON_IsTrue(member(record_of(run, "context"), "adopted")));
}

Test(cases, cited_resource_names_its_library, .init = needs_stand_in) {
    struct run *run = RUN("cases reset_under_library_handle");
    const cJSON *resource =
        first_with(member(finding_of(run, "use-after-destroy"), "resources"), "kind", "stream");
    EXPECT(run, has_text(resource, "library", "libneighbour.so"));
}
