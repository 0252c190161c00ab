/* Who held which memory at exit, and who is named when there is none left. */
#include "tests/support/findings.h"

#define MIB (1L << 20)

static const cJSON *place_of(struct run *run, const char *name) {
    const cJSON *place = first_with(member(only_process(run), "memory"), "place", name);
    EXPECT(run, place);
    return place;
}

static long sum_of(const cJSON *place, const char *kind, const char *field) {
    long sum = 0;
    const cJSON *holder;
    cJSON_ArrayForEach (holder, member(place, "holders"))
        sum += has_text(holder, "kind", kind) ? number_of(holder, field) : 0;
    return sum;
}

static struct run *run_quietly(const char *command) {
    struct run *run = RUN(command);
    expect_status(run, 0);
    expect_findings(run, "no out-of-memory");
    return run;
}

Test(memory, every_kind_is_counted) {
    struct run *run = run_quietly("cases hold_every_kind");
    const cJSON *gpu = place_of(run, "gpu");
    EXPECT(run, sum_of(gpu, "plain", "bytes") == 5 * MIB && sum_of(gpu, "plain", "count") == 3);
    EXPECT(run, sum_of(gpu, "array", "bytes") == (16 + 4 + 1) * MIB);
    EXPECT(run, number_of(gpu, "bytes") == 26 * MIB);
    EXPECT(run, number_of(place_of(run, "managed"), "bytes") == 7 * MIB);
    EXPECT(run, number_of(place_of(run, "pinned"), "bytes") == 9 * MIB);
    EXPECT(run, has_text(member(gpu, "libraries")->child, "name", "cases"));
}

Test(memory, physical_memory_lives_until_released_and_unmapped) {
    struct run *run = run_quietly("cases hold_physical_memory");
    const cJSON *gpu = place_of(run, "gpu");
    EXPECT(run, sum_of(gpu, "cuMemCreate", "bytes") == (2 + 4 + 8) * MIB);
    EXPECT(run, number_of(gpu, "peak") == 62 * MIB);
}

Test(memory, a_pool_holds_what_it_has_reserved) {
    struct run *run = run_quietly("cases hold_a_pool");
    const cJSON *gpu = place_of(run, "gpu");
    long reserved = strtol(run->out, NULL, 10);
    EXPECT(run, reserved > 5 * MIB && reserved < 205 * MIB);
    EXPECT(run, number_of(gpu, "bytes") == reserved && number_of(gpu, "peak") >= 205 * MIB);
    EXPECT(run, sum_of(gpu, "pool", "bytes") == 5 * MIB);
    EXPECT(run, sum_of(gpu, "pool spare", "bytes") == reserved - 5 * MIB);
}

static const cJSON *holder_in(struct run *run, const char *function) {
    const cJSON *holder;
    cJSON_ArrayForEach (holder, member(place_of(run, "gpu"), "holders"))
        if (has_text(member(holder, "site"), "function", function))
            return holder;
    fail(run, "nothing was held from %s", function);
}

Test(memory, repeats_from_a_pool_keep_their_own_line) {
    struct run *run = run_quietly("cases repeat_pool_allocations");
    const cJSON *here = holder_in(run, "allocate_here"), *there = holder_in(run, "allocate_there");
    EXPECT(run, number_of(here, "bytes") == 0 && number_of(here, "at_peak") == MIB);
    EXPECT(run, number_of(there, "bytes") == MIB && number_of(there, "at_peak") == 0);
}

Test(memory, a_destroyed_pool_holds_nothing) {
    struct run *run = run_quietly("cases destroy_pools");
    const cJSON *gpu = place_of(run, "gpu");
    EXPECT(run, number_of(gpu, "bytes") == 0);
    EXPECT(run, number_of(gpu, "peak") >= 40 * MIB && number_of(gpu, "peak") < 80 * MIB);
}

Test(memory, a_captured_allocation_takes_nothing) {
    struct run *run = run_quietly("cases allocate_in_a_capture");
    EXPECT(run, sum_of(place_of(run, "gpu"), "pool", "bytes") == 40 * MIB + 4096);
    EXPECT(run, number_of(place_of(run, "gpu"), "peak") < 256 * MIB);
}

Test(memory, memory_ends_with_its_context_but_stays_in_the_peak) {
    struct run *run = run_quietly("cases lose_memory_with_contexts");
    const cJSON *gpu = place_of(run, "gpu");
    EXPECT(run, number_of(gpu, "bytes") == 2 * MIB && number_of(gpu, "peak") == 64 * MIB);
    EXPECT(run, sum_of(gpu, "plain", "at_peak") == 64 * MIB);
    EXPECT(run, cJSON_GetArraySize(member(gpu, "holders")) == 2);
}

static long highest_point(const cJSON *place) {
    long highest = 0;
    const cJSON *point;
    cJSON_ArrayForEach (point, member(member(place, "plot"), "points")) {
        long total = 0;
        for (const cJSON *bytes = point->child->next; bytes; bytes = bytes->next)
            total += (long)bytes->valuedouble;
        highest = total > highest ? total : highest;
    }
    return highest;
}

Test(memory, churn_keeps_the_log_small_and_the_peak_in_the_plot, .init = needs_stand_in) {
    struct run *run = run_quietly("cases churn_memory 20000");
    const cJSON *gpu = place_of(run, "gpu");
    EXPECT(run, number_of(gpu, "bytes") == 0 && number_of(gpu, "peak") == 1024 * MIB);
    EXPECT(run, highest_point(gpu) == 1024 * MIB);
    EXPECT(run, log_bytes(run) < 32 << 10);
}

Test(memory, retries_are_one_note, .init = needs_stand_in) {
    struct run *run = expect_unchanged(RUN("cases retry_when_full"));
    expect_findings(run, "note out-of-memory x500 !cache_grew @weights; no unexplained-failure");
    EXPECT(run, !*run->err && log_bytes(run) < 64 << 10);
    const cJSON *memory = member(finding_of(run, "out-of-memory"), "memory");
    EXPECT(run,
           number_of(memory, "free") > 0 && number_of(memory, "free") < number_of(memory, "asked"));
    EXPECT(run, number_of(memory, "held") > 2 * number_of(memory, "asked"));
}

Test(memory, a_context_that_finds_no_room_names_the_holder, .init = needs_stand_in) {
    struct run *run =
        expect_unchanged(RUN("cases no_room_for_a_context", .env = {"SIM_CUDA_MEMORY_MIB=4096"}));
    expect_findings(run, "note out-of-memory x1 @nearly_all");
    EXPECT(run, strstr(text_of(finding_of(run, "out-of-memory"), "message"),
                       "cuCtxCreate ran out of memory on GPU 0, where 16 MiB of"));
}

static struct run *fill_another_gpu(const char *command) {
    return expect_unchanged(
        RUN(command, .env = {"SIM_CUDA_DEVICES=2", "SIM_CUDA_MEMORY_MIB=1600"}));
}

Test(memory, the_full_gpu_need_not_be_the_current_one, .init = needs_stand_in) {
    static const char *const commands[] = {"cases fill_another_gpu 0", "cases fill_another_gpu 1",
                                           "cases fill_another_gpu 2", "cases fill_another_gpu 3"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        struct run *run = fill_another_gpu(commands[i]);
        expect_findings(run, "note out-of-memory x1 @on_gpu_1");
        EXPECT(run, strstr(text_of(finding_of(run, "out-of-memory"), "message"),
                           "on GPU 1; cases holds"));
    }
}

Test(memory, a_pool_of_unknown_place_is_not_put_on_the_current_gpu, .init = needs_stand_in) {
    struct run *run = fill_another_gpu("cases fill_another_gpu 4");
    EXPECT(run, strstr(text_of(finding_of(run, "out-of-memory"), "message"),
                       "900 MiB; ctxsan cannot tell on which GPU"));
}
