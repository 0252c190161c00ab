/* A leak names the retain that was kept, or all that may have been, and no other. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(holders, __VA_ARGS__)

/* clang-format off */
CASE(wrapper_shared_with_a_singleton, STAND_IN, "warning primary-leak x4 !guilty @singleton")
CASE(release_of_either_retain, STAND_IN, "note primary-leak x1 @app @guilty")
CASE(release_nearer_to_the_leak, STAND_IN, "note primary-leak x1 @app @guilty")
CASE(earlier_references_released_last, STAND_IN, "warning primary-leak x2 @app @guilty")
CASE(singletons_among_open_requests, STAND_IN, "note primary-leak @app @guilty")
CASE(green_context_ends_the_primary, ANY, "warning destroy-while-current !ended @set")
/* clang-format on */

static void expect_only_the_guilty(const char *command) {
    struct run *run = RUN(command);
    expect_findings(run, "warning primary-leak x3 !guilty");
    const cJSON *finding, *event;
    cJSON_ArrayForEach (finding, findings_of(run)) {
        EXPECT(run, !member(finding, "unsure"));
        cJSON_ArrayForEach (event, member(finding, "events"))
            EXPECT(run, !event_passes(event, "innocent"));
    }
}

Test(holders, leak_through_a_busy_wrapper, .init = needs_stand_in) {
    expect_only_the_guilty("cases leak_through_a_busy_wrapper");
}

Test(holders, leak_before_a_busy_wrapper, .init = needs_stand_in) {
    expect_only_the_guilty("cases leak_before_a_busy_wrapper");
}

Test(holders, candidates_are_called_so, .init = needs_stand_in) {
    struct run *run = RUN("cases release_of_either_retain");
    const cJSON *finding = finding_of(run, "primary-leak");
    EXPECT(run, cJSON_IsTrue(member(finding, "unsure")));
    EXPECT(run, strstr(text_of(finding, "message"), "cannot be told"));
}

Test(holders, the_library_whose_reference_was_taken_is_named) {
    struct run *run = RUN("cases reference_taken_away_after_a_reset");
    expect_findings(
        run,
        "error over-release !closed @lib_retained; warning over-release !closed @lib_retained");
    const char *message = text_of(finding_of(run, "over-release"), "message");
    EXPECT(run, strstr(message, "cases took away libneighbour.so's reference"));
    EXPECT(run, strstr(message, "CUDA_ERROR_INVALID_CONTEXT"));
}

Test(holders, sharing_a_green_context_follows_the_drivers_version, .init = needs_stand_in) {
    expect_findings(RUN("cases green_context_on_two_threads", .env = {"SIM_CUDA_VERSION=13040"}),
                    "warning green-shared");
    expect_findings(RUN("cases green_context_on_two_threads", .env = {"SIM_CUDA_VERSION=13050"}),
                    "no green-shared");
}

Test(holders, a_release_that_ends_the_primary_names_the_owner, .init = needs_stand_in) {
    struct run *run = RUN("cases library_ends_primary_it_never_took");
    EXPECT(run,
           strstr(text_of(finding_of(run, "over-release"), "message"), "it took away cases's"));
}
