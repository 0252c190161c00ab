/* callback-call. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(callbacks, __VA_ARGS__)

CASE(free_in_host_function, ANY, "error callback-call x1 !free_when_done @queued")
CASE(release_and_reset_in_host_function, STAND_IN, "error callback-call !ending")
CASE(ok_host_function_defers_free, ANY, "no callback-call")
CASE(launch_in_stream_callback, ANY, "error callback-call x1 !launch_next @queued")
CASE(query_in_host_function, ANY, "error callback-call x1 !ask_for_context @queued")
CASE(one_function_queued_from_two_places, ANY, "error callback-call x1 !free_if_given @queued")
CASE(free_in_captured_host_function, ANY, "error callback-call x2 !free_if_given @queued")
CASE(free_in_host_node, ANY, "error callback-call x2 !free_if_given @queued")
CASE(free_in_host_node_set_later, ANY, "error callback-call x2 !free_if_given @queued")
CASE(free_in_node_of_any_type, ANY, "error callback-call x2 !free_if_given @queued")
CASE(free_in_user_object_destructor, ANY, "error callback-call x1 !free_if_given @queued")
CASE(ok_allowed_in_host_function, ANY, "no callback-call")
CASE(ok_refused_beside_host_function, STAND_IN, "no callback-call; may reset-in-use")

Test(callbacks, too_many_places_are_admitted_and_every_function_still_runs,
     .init = needs_stand_in) {
    struct run *run = expect_unchanged(RUN("cases free_after_queueing_from_many_places"));
    expect_findings(run, "error callback-call x1 !free_if_given");
    const cJSON *finding = finding_of(run, "callback-call");
    EXPECT(run, strstr(run->out, "word -> 2048"));
    EXPECT(run, cJSON_GetArraySize(member(finding, "events")) == 1);
    EXPECT(run, cJSON_GetArraySize(member(finding, "remarks")) == 1);
}
