/* What the shim does on its own account must not harm the program, whatever happens meanwhile. */
#include "tests/support/cases.h"

TestSuite(interleavings, .init = needs_stand_in);

Test(interleavings, destroying_the_default_stream_spoils_no_record) {
    expect_status(expect_unchanged(RUN("cases default_stream_destroyed")), 0);
}

Test(interleavings, green_contexts_share_their_primarys_markers) {
    struct run *run =
        RUN("cases greens_come_and_go", .env = {"CTXSAN_FAULTS=exact", "SIM_CUDA_JOURNAL=1"});
    expect_findings(run, "error context-killed !last");
    EXPECT(run, count_occurrences(run->out, "cuMemHostRegister") == 1);
}

static void expect_held_back(const char *how) {
    struct run *run = RUN("cases ended_while_the_header_waits", how);
    expect_status(run, 0);
    EXPECT(run, strstr(run->out, "ended under the wait: 0"));
    expect_findings(run, "no unexplained-failure");
}

Test(interleavings, a_destroy_waits_for_the_header) {
    expect_held_back("destroy");
}

Test(interleavings, a_reset_waits_for_the_header) {
    expect_held_back("reset");
}

Test(interleavings, a_release_waits_for_the_header) {
    expect_held_back("release");
}

Test(interleavings, a_destroyed_pool_is_not_asked) {
    struct run *run =
        RUN("cases pool_destroyed_under_its_first_allocation", .env = {"SIM_CUDA_JOURNAL=1"});
    expect_status(run, 0);
    const char *turn = strstr(run->out, "now the default pool");
    EXPECT(run, strstr(run->out, "cuMemPoolDestroy"));
    EXPECT(run, turn && strstr(run->out, "cuMemPoolGetAttribute") > turn);
}

Test(interleavings, pinning_markers_breaks_no_capture) {
    struct run *run =
        RUN("cases capture_begun_while_markers_are_pinned", .env = {"CTXSAN_FAULTS=exact"});
    EXPECT(run, strstr(run->out, "the capture gave 0"));
}

Test(interleavings, a_function_replaced_unseen_has_its_own_parameters_read) {
    struct run *run = expect_unchanged(RUN("cases function_replaced_unseen"));
    EXPECT(run, strstr(run->out, "same address: 1"));
}

Test(interleavings, a_stack_is_not_read_past_its_end) {
    expect_status(RUN("cases shorter_stack_at_the_same_position"), 0);
}
