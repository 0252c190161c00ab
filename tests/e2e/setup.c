/* Flags, second contexts, green partitions, and threads that fall to GPU 0. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(setup, __VA_ARGS__)

/* clang-format off */
CASE(flags_set_too_late, ANY, "warning late-flags x1 !choose_block_size; no unexplained-failure")
CASE(ok_flags_set_first, ANY, "no late-flags")
CASE(flags_lost_to_a_probe, ANY, "warning late-flags x1 !ended @flags @used")
CASE(flags_set_again, ANY, "no late-flags")
CASE(flags_lost_and_never_missed, ANY, "no late-flags")
CASE(refused_flags_are_in_force, ANY, "note late-flags; may primary-leak")

CASE(second_context_by_accident, STAND_IN, "note second-context x1 !open_decoder")
CASE(library_creates_beside_the_primary, ANY, "note second-context x1 !lib_created @retained")
CASE(primary_opened_beside_a_librarys_context, ANY, "note second-context x1 !lib_created @retained")
CASE(own_context_only_probes, ANY, "no second-context")

CASE(greens_split_twice, ANY, "note green-overlap x1 !make_decode_partition")
CASE(ok_greens_from_one_split, ANY, "no green-overlap")
CASE(greens_from_a_remainder, ANY, "no green-overlap")
CASE(greens_from_copied_groups, ANY, "note green-overlap x1 !copied_split")
CASE(greens_split_twice_in_turn, ANY, "no green-overlap")

CASE(loader_thread_falls_to_gpu_0, STAND_IN, "warning implicit-device x1 !bind_default_device")
CASE(ok_loader_thread_given_device, STAND_IN, "no implicit-device")
CASE(loader_of_a_trainer_thread, STAND_IN, "warning implicit-device x1 !bind_default_device")
CASE(worker_asks_for_gpu_0, STAND_IN, "no implicit-device")
CASE(gpu_0_is_in_use_already, STAND_IN, "no implicit-device")
CASE(main_thread_has_visited_gpu_0, STAND_IN, "no implicit-device")
CASE(main_thread_keeps_the_default, STAND_IN, "no implicit-device")
CASE(one_thread_for_each_gpu, STAND_IN, "note implicit-device")
CASE(runtime_thread_falls_to_gpu_0, STAND_IN, "warning implicit-device x1 !runtime_default @runtime_chose")
CASE(runtime_thread_sets_gpu_0, STAND_IN, "no implicit-device")
CASE(device_guard_chooses_nothing, STAND_IN, "no implicit-device")
/* clang-format on */

static bool remarks_on(const cJSON *finding, const char *text) {
    const char *remark = cJSON_GetStringValue(cJSON_GetArrayItem(member(finding, "remarks"), 0));
    return remark && strstr(remark, text);
}

Test(setup, a_leak_says_what_the_context_held) {
    struct run *run = RUN("cases leaked_context_holds_memory");
    const cJSON *finding = finding_of(run, "context-leak");
    EXPECT(run, number_of(finding, "held_bytes") == 24 << 20);
    EXPECT(run, remarks_on(finding, "still held 24 MiB"));
}

Test(setup, a_second_context_shows_its_memory) {
    struct run *run = RUN("cases library_creates_beside_the_primary");
    EXPECT(run, remarks_on(finding_of(run, "second-context"), "MiB of GPU memory"));
}
