/* What a context owns and what is set in it: used after its end, or under another. */
#include "tests/support/cases.h"

#include <signal.h>

#define CASE(...) CASE_IN(resources, __VA_ARGS__)

static void expect_crash(const char *name, const char *findings) {
    struct run *run = RUN("cases", name, .launcher = true);
    EXPECT(run, number_of(only_process(run), "signal") == SIGSEGV);
    expect_findings(run, findings);
}

/* The finding is on disk before the driver reads the dead handle. */
#define CRASHING_CASE(name, findings)                       \
    Test(resources, name, .init = needs_stand_in) {         \
        expect_crash(#name, findings "; no lost-in-reset"); \
    }

CRASHING_CASE(copy_to_dead_array, "error use-after-destroy @used !ended @array")
CRASHING_CASE(dead_array_in_2d_copy, "error use-after-destroy @used !ended @array")
CASE(dead_array_in_unused_field, ANY, "no use-after-destroy")
CASE(texture_of_dead_array, STAND_IN, "error use-after-destroy @used !ended @array")
CRASHING_CASE(level_of_dead_mipmapped_array, "error use-after-destroy @used !ended @level")
CASE(dead_texture_destroyed, ANY, "error use-after-destroy @used !ended @texture")
CASE(dead_surface_destroyed, ANY, "error use-after-destroy @used !ended @surface")
CASE(objects_numbered_like_dead_ones, ANY, "no use-after-destroy")
CASE(dead_function_in_node_parameters, STAND_IN, "error use-after-destroy @used !ended @made")
CASE(dead_event_in_launch_attributes, STAND_IN, "error use-after-destroy @used !ended @made")

CASE(threads_create_load_launch_and_destroy, ANY, "no use-after-destroy; no wrong-context")
CASE(unrelated_library_unloaded, ANY, "error wrong-context @used @got")
CASE(dead_function_among_many_events, STAND_IN, "error use-after-destroy @used !ended @made")

CASE(unseen_function_in_other_context, ANY, "error wrong-context @used @loaded")
CASE(unseen_function_outlives_context_beside_a_module, STAND_IN,
     "error use-after-destroy @used !ended @loaded")
CASE(unseen_function_of_an_older_module, ANY, "no use-after-destroy")
CASE(unseen_function_for_each_context, ANY, "no use-after-destroy")
CASE(switched_between_balanced_pops, ANY, "error wrong-context !switched")
CASE(pushed_where_another_was_popped, ANY, "error wrong-context !pushed")
CASE(popped_before_the_launch, ANY, "error wrong-context !too_early")
CASE(cached_function_in_other_context, ANY, "error wrong-context @compile_and_cache x1")
CASE(pooled_event_records_other_context, ANY, "error wrong-context !fill_event_pool x1")
CASE(ok_two_contexts_cooperate, ANY, "no wrong-context")
CASE(green_context_records_other_contexts_event, ANY, "error wrong-context @used !fill_event_pool")
CASE(green_context_records_own_event, ANY, "no wrong-context")

CASE(reset_loses_shared_memory_limit, ANY, "error lost-in-reset !release_idle_device x1")
CASE(launch_asks_more_than_was_lost, ANY, "no lost-in-reset; note unexplained-failure")
CASE(limit_was_set_in_another_context, ANY, "no lost-in-reset; note unexplained-failure")
CASE(reset_loses_constant, ANY, "warning lost-in-reset !reset_between_jobs @gain x1")
CASE(constant_lost_before_first_launch, ANY,
     "warning lost-in-reset !reset_between_jobs @upload @run")
CASE(constant_lost_with_created_context, ANY, "warning lost-in-reset !ended @upload @run")
CASE(constant_set_at_an_offset, ANY, "warning lost-in-reset @offset")
CASE(ok_reset_then_set_up_again, ANY, "no lost-in-reset")
CASE(each_job_launches_before_it_uploads, ANY, "no lost-in-reset")
CASE(next_job_needs_no_constant, ANY, "no lost-in-reset")
CASE(constant_set_in_both_contexts, ANY, "no lost-in-reset")

CASE(library_works_after_reset, ANY, "warning reset-in-use !reset @lib_allocated @lib_launched x1")
CASE(library_allocates_but_passes_old_pointer, STAND_IN,
     "warning reset-in-use !reset @lib_allocated @lib_launched")
CASE(library_sets_itself_up_again, ANY, "note reset-in-use")
CASE(library_uploads_a_constant_before_it_allocates, ANY, "note reset-in-use")
CASE(library_sets_itself_up_from_a_pool, ANY, "note reset-in-use")
CASE(library_works_in_a_context_that_was_not_reset, ANY, "note reset-in-use")
CASE(only_the_resetter_works_again, ANY, "note reset-in-use")
CASE(library_freed_all_before_reset, ANY, "no reset-in-use")

/* The real driver may crash in that launch, so the finding cannot wait for a result. */
Test(resources, unseen_function_outlives_context, .init = needs_stand_in) {
    struct run *run = RUN("cases unseen_function_outlives_context");
    expect_findings(run, "error use-after-destroy @used !ended @loaded");
    EXPECT(run, !cJSON_IsNumber(member(finding_of(run, "use-after-destroy"), "result")));
}

Test(resources, reset_unmaps_pinned_results) {
    expect_crash("reset_unmaps_pinned_results",
                 "warning lost-in-reset !shut_down_solver @pinned unprinted");
}

Test(resources, two_ends_unmap_pinned_memory, .init = needs_stand_in) {
    expect_crash("two_ends_unmap_pinned_memory",
                 "warning lost-in-reset @first_pinned @first_end @second_end unprinted");
}

Test(resources, reset_unmaps_managed_results) {
    expect_crash("reset_unmaps_managed_results",
                 "warning lost-in-reset !shut_down_solver @managed unprinted");
}

Test(resources, crash_after_pinned_memory_was_freed) {
    expect_crash("crash_after_pinned_memory_was_freed", "no lost-in-reset");
}

Test(resources, unmapped_memory_is_logged_once_and_no_fault) {
    struct run *run = RUN("cases reset_unmaps_what_nobody_reads", .launcher = true);
    expect_findings(run, "no lost-in-reset");
    EXPECT(run, count_records(run, "unmapped") == 1);
}

/* Plain allocations do lock, which shows that the count works. */
Test(resources, hot_calls_take_no_lock, .init = needs_stand_in) {
    struct run *run = RUN("cases hot_calls_among_many_handles",
                          .preload_after = target_path("tests/liblocks.so"));
    expect_text(run, "the calls that lock", run->out,
                "launches: free\ncopies: free\nrecords: free\nevents: free\nattributes: free\n"
                "allocations: locked\n");
    expect_findings(run, "");
}
