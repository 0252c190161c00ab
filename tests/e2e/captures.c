/* capture-broken. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(captures, __VA_ARGS__)

CASE(capture_broken_by_loader_thread, ANY,
     "error capture-broken x1 !pin_next_batch @begun @next_launch")
CASE(capture_broken_by_legacy_stream, ANY,
     "error capture-broken x1 !upload_size @begun @next_launch")
CASE(capture_broken_by_destructor, ANY,
     "error capture-broken x1 !destroy_old_tensor @begun @next_launch")
CASE(capture_fork_not_joined, ANY,
     "error capture-broken x1 !prefetch_on_side_stream @begun @capture_end")
CASE(capture_ended_on_another_thread, ANY, "error capture-broken x1 !start_recording @capture_end")
CASE(ok_capture_beside_loader_thread, ANY, "no capture-broken")

CASE(capture_broken_by_reading_a_result, ANY, "error capture-broken x1 !broke @begun @next_launch")
CASE(capture_broken_by_wait_for_device, ANY, "error capture-broken x1 !broke @begun @next_launch")
CASE(capture_broken_by_watchdog, ANY, "error capture-broken x1 !poll_event @begun @next_launch")
CASE(capture_broken_by_query_of_its_event, ANY, "error capture-broken x1 !poll_event @begun")
CASE(ok_watchdog_in_relaxed_mode, ANY, "no capture-broken")
CASE(capture_broken_after_mode_was_restored, ANY, "error capture-broken x1 !pin_next_batch @begun")
CASE(ok_refused_question_leaves_capture_intact, ANY, "no capture-broken; no unexplained-failure")
CASE(capture_broken_after_refused_question, ANY, "error capture-broken x1 !pin_next_batch @begun")
CASE(capture_waits_for_outside_event, ANY, "error capture-broken x1 !broke @begun @next_launch")
CASE(two_captures_merged, ANY, "error capture-broken x2 !broke; no unexplained-failure")
CASE(capture_ended_on_forked_stream, ANY, "error capture-broken x1 !broke @begun")
CASE(capture_broken_on_forked_stream, ANY, "error capture-broken x1 !broke @begun @next_launch")
CASE(one_of_two_captures_broken, ANY, "error capture-broken x1 !pin_next_batch @begun @next_launch")
CASE(capture_broken_then_killed, ANY, "error capture-broken x1 !poll_event @begun")
CASE(capture_broken_in_a_race, ANY, "error capture-broken x20 !broke @begun")
CASE(capture_of_per_thread_stream_broken, ANY,
     "error capture-broken x1 !broke @own_begun @capture_end")

CASE(capture_broken_by_old_graph, ANY, "error capture-broken x1 !broke; no unexplained-failure")
CASE(capture_broken_by_a_question, ANY, "error capture-broken x1 !broke @begun @next_launch")
CASE(capture_broken_by_a_bad_launch, ANY, "error capture-broken x1 !broke @begun @next_launch")
CASE(ok_streams_first_used_in_a_capture, ANY, "no capture-broken")

CASE(later_fork_not_joined, ANY, "error capture-broken x1 !prefetch_on_side_stream @capture_end")
CASE(work_after_join, ANY, "error capture-broken x1 !late_work @capture_end")

CASE(capture_open_at_exit, ANY, "warning capture-broken x1 !begun")
CASE(capture_open_at_thread_end, ANY, "error capture-broken x1 !start_recording")
CASE(ok_relaxed_capture_handed_over, ANY, "no capture-broken")
CASE(ok_capture_ends_with_its_stream, ANY, "no capture-broken")
CASE(ok_capture_ends_with_its_context, ANY, "no capture-broken")
CASE(capture_broken_under_inner_label, ANY, "error capture-broken x1 !pin_next_batch @begun")

Test(captures, only_the_outer_of_two_open_forks_is_shown) {
    struct run *run = RUN("cases outer_fork_not_joined");
    expect_findings(run, "error capture-broken x1 !prefetch_on_side_stream");
    EXPECT(run,
           count_with(member(finding_of(run, "capture-broken"), "events"), "role", "forked") == 1);
}

Test(captures, a_repeat_is_counted_and_noticed_once) {
    struct run *run = RUN("cases capture_broken_each_time");
    expect_findings(run, "error capture-broken x5 !broke; no unexplained-failure");
    EXPECT(run, count_records(run, "sequel") == 1);
}

Test(captures, the_test_that_left_it_open_is_blamed) {
    struct run *run = RUN("cases capture_left_open_by_a_test");
    expect_findings(run, "error capture-broken x1 !begun @pin_next_batch; no unexplained-failure");
    EXPECT(run, has_text(finding_of(run, "capture-broken"), "label", "test_forgets_to_end"));
}

Test(captures, an_unseen_breaker_is_admitted, .init = needs_stand_in) {
    struct run *run = RUN("cases capture_broken_unseen");
    expect_findings(run, "error capture-broken x1 @begun @next_launch");
    EXPECT(run, strstr(text_of(finding_of(run, "capture-broken"), "message"), "did not see"));
}

Test(captures, the_help_names_what_would_avoid_it, .init = needs_stand_in) {
    static const char *const helps[][2] = {
        {"capture_broken_by_loader_thread", "thread-local mode"},
        {"capture_broken_by_destructor", "garbage collector"},
        {"capture_broken_by_legacy_stream", "non-blocking"},
        {"capture_broken_by_wait_for_device", "no capture mode"},
        {"capture_ended_on_another_thread", "relaxed mode"},
    };
    for (size_t i = 0; i < COUNT(helps); i++) {
        struct run *run = RUN("cases", helps[i][0]);
        EXPECT(run, strstr(text_of(finding_of(run, "capture-broken"), "help"), helps[i][1]));
    }
}
