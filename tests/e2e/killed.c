/* Which launches are suspects when a context is killed. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(faulting_killed, __VA_ARGS__)

CASE(bad_address_seen_by_copy, ANY, "error context-killed @scatter_with_bad_index")
CASE(assert_seen_by_watchdog, ANY, "error context-killed @embed_unknown_token")
CASE(misaligned_on_second_stream, ANY, "error context-killed @fill_sliced_view")
CASE(trap_inside_graph, ANY, "error context-killed @record_wait_for_peer")
CASE(kernel_given_freed_pointer, ANY, "error context-killed @use_workspace")
CASE(ok_out_of_memory_then_retry, ANY, "no context-killed")
CASE(added_to_a_graph_whose_exec_is_gone, ANY, "error context-killed @bad @graph_launched")
CASE(launched_by_a_thread_that_has_ended, ANY, "error context-killed @bad")
CASE(launched_on_a_destroyed_stream, ANY, "error context-killed @bad")
CASE(launched_cooperatively_as_a_library_kernel, ANY, "error context-killed !bad")
CASE(many_calls_fail_after_one_fault, ANY, "error context-killed x4 !bad")
CASE(asynchronous_copy_faults, STAND_IN, "error context-killed !bad")
CASE(given_memory_of_an_ended_context, STAND_IN, "error context-killed !bad @lost @ended @pending")

static const cJSON *events_of(struct run *run) {
    return member(finding_of(run, "context-killed"), "events");
}

static bool suspects(struct run *run, const char *marker) {
    const cJSON *event;
    cJSON_ArrayForEach (event, events_of(run))
        if (cJSON_IsTrue(member(event, "suspect")) && event_passes(event, marker))
            return true;
    return false;
}

static void expect_suspects(const char *program, bool pending) {
    struct run *run = RUN("cases", program);
    expect_findings(run, pending ? "error context-killed" : "error context-killed !bad");
    EXPECT(run, suspects(run, "bad") && !suspects(run, "good"));
    EXPECT(run, suspects(run, "pending") == pending);
    EXPECT(run, count_with(events_of(run), "role", "cause") == !pending);
    EXPECT(run, count_with(events_of(run), "role", "suspect") == 2 * pending);
}

#define SUSPECTS(program, pending)          \
    Test(faulting_killed, program) {        \
        expect_suspects(#program, pending); \
    }

SUSPECTS(cleared_by_stream_wait, false)
SUSPECTS(cleared_by_context_wait, false)
SUSPECTS(cleared_by_query, false)
SUSPECTS(cleared_by_blocking_copy, true)
SUSPECTS(cleared_by_event_on_another_thread, true)
SUSPECTS(cleared_through_a_dependency, false)
SUSPECTS(not_cleared_by_another_stream, true)
SUSPECTS(not_cleared_by_an_unrecorded_event, true)
SUSPECTS(refused_launch_is_no_suspect, false)
SUSPECTS(captured_launch_is_no_suspect, false)
SUSPECTS(ended_contexts_launch_is_cleared_by_later_work, false)

Test(faulting_killed, a_suspect_has_its_kernel_and_shape) {
    struct run *run = RUN("cases launched_with_a_configuration");
    const cJSON *cause = first_with(events_of(run), "role", "cause");
    EXPECT(run, has_text(cause, "kernel", "store") && event_passes(cause, "bad"));
    expect_text(run, "the grid", cJSON_PrintUnformatted(member(cause, "grid")), "[2,3,1]");
    expect_text(run, "the block", cJSON_PrintUnformatted(member(cause, "block")), "[4,1,5]");
}

Test(killed, equal_launches_fold, .init = needs_stand_in) {
    struct run *run = RUN("cases bad_address_seen_by_copy");
    int layers = 0;
    const cJSON *event;
    cJSON_ArrayForEach (event, events_of(run))
        layers += event_passes(event, "layer") && number_of(event, "count") == 20;
    EXPECT(run, layers == 2 && count_with(events_of(run), "role", "suspect") == 4);
}

Test(killed, the_first_and_the_latest_label_are_kept, .init = needs_stand_in) {
    struct run *run = RUN("cases equal_launches_under_two_labels");
    EXPECT(run, number_of(first_with(events_of(run), "label", "first"), "count") == 1);
    EXPECT(run, number_of(first_with(events_of(run), "label", "later"), "count") == 3);
}

Test(killed, an_overflow_is_admitted_and_names_no_cause, .init = needs_stand_in) {
    struct run *run = RUN("cases more_launches_than_are_kept");
    EXPECT(run, cJSON_IsTrue(member(finding_of(run, "context-killed"), "overflowed")));
    EXPECT(run, !count_with(events_of(run), "role", "cause") && is_complete(run));
}

Test(killed, without_a_history_it_says_that_it_cannot_tell, .init = needs_stand_in) {
    struct run *run = RUN("cases cleared_by_stream_wait", .env = {"CTXSAN_FAULTS=off"});
    EXPECT(run, strstr(text_of(finding_of(run, "context-killed"), "message"), "cannot tell"));
    EXPECT(run, cJSON_GetArraySize(events_of(run)) == 1);
}

/* The stand-in writes no dump, so this is what the markers alone can do. */
Test(killed, markers_leave_one_launch, .init = needs_stand_in) {
    struct run *run = RUN("cases bad_address_seen_by_copy", .env = {"CTXSAN_FAULTS=exact"});
    expect_findings(run, "error context-killed !scatter_with_bad_index");
    EXPECT(run, !count_with(events_of(run), "role", "suspect"));
}

Test(killed, exact_names_the_free_of_an_argument, .init = needs_stand_in) {
    expect_findings(RUN("cases kernel_given_freed_pointer", .env = {"CTXSAN_FAULTS=exact"}),
                    "error context-killed !use_workspace @empty_cache");
}

Test(killed, exact_respects_a_refusal_of_dumps, .init = needs_stand_in) {
    struct run *run = RUN("cases cleared_by_stream_wait",
                          .env = {"CTXSAN_FAULTS=exact", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0"});
    const cJSON *logged = first_with(records_of(run), "check", "context-killed");
    EXPECT(run, strstr(text_of(logged, "no_dump"), "is 0") && !member(logged, "core_dump"));
}

Test(killed, the_drivers_reason_is_quoted, .init = needs_stand_in) {
    struct run *run = RUN("cases refused_launch_is_no_suspect");
    EXPECT(run, strstr(text_of(finding_of(run, "unexplained-failure"), "driver_log"), "block"));
}

Test(faulting_killed, the_header_waits_for_a_context_that_is_no_longer_current) {
    expect_findings(RUN("cases launched_in_a_context_that_is_no_longer_current"),
                    "error context-killed !bad");
}
