/* The accounting of memory, against plain sums, and in orders that only a race brings about. */
#include "lib/common/sizes.h"
#include "lib/model/allocations.h"
#include "lib/model/holdings_summary.h"
#include "tests/unit/fixture.h"

TestSuite(holdings, .init = fixture_init, .fini = fixture_free);

static void take(struct thread *thread, uintptr_t address, int64_t size, uint32_t owner,
                 unsigned line, int64_t time) {
    struct event event = call_from(thread, "cuMemAlloc", line % 2 ? "odd" : "even", line).event;
    allocation_add(&model, address,
                   &(struct taking){.thread = thread,
                                    .call = event.call,
                                    .bound = entry_from(0, model_stack(&model, &event)),
                                    .kind = MEMORY_PLAIN,
                                    .owner = owner,
                                    .size = size,
                                    .time = time});
}

static void give(uintptr_t address, int64_t time) {
    allocation_remove(&model, address, holdings_moment, time);
}

static const struct place *gpu(void) {
    return model.holdings->places[0];
}

static uint64_t next_random(void) {
    static uint64_t state = 1;
    return (state = hash_mix(state, 12345)) >> 16;
}

Test(holdings, a_late_free_spares_the_next_owner_of_its_address) {
    struct thread *thread = new_thread();
    take(thread, 0x1000, 100, 1, 1, 0);
    uint64_t free_began = holdings_moment;
    take(thread, 0x1000, 7, 1, 2, 0);
    allocation_remove(&model, 0x1000, free_began, 0);
    cr_assert_eq(gpu()->now->bytes, 7);
    cr_assert_eq(gpu()->now->peak, 100);
    give(0x1000, 0);
    cr_assert_eq(gpu()->now->bytes, 0);
}

Test(holdings, a_dead_contexts_address_frees_nothing) {
    struct thread *thread = new_thread();
    take(thread, 0x1000, 1000, 1, 1, 0);
    give(0x1000, 0);
    take(thread, 0x2000, 10, 2, 2, 0);
    holdings_end_owner(model.holdings, 2, 0);
    take(thread, 0x3000, 30, 3, 3, 0); /* which has the second holder's record */
    give(0x2000, 0);
    cr_assert_eq(gpu()->now->bytes, 30);
    cr_assert_eq(holdings_of_context(&model, 3), 30);
}

Test(holdings, contexts_that_come_and_go_leave_nothing_behind) {
    struct thread *thread = new_thread();
    for (uint32_t context = 1; context <= 20000; context++) {
        take(thread, (uintptr_t)context << 12, context, context, 1, context);
        holdings_end_owner(model.holdings, context, context);
    }
    const struct holder *holder;
    int records;
    LL_COUNT(model.holdings->unused, holder, records);
    cr_assert_leq(records, 2);
    cr_assert_leq(model.holdings->allocations.capacity, 64);
    cr_assert_eq(model.holdings->holders.count + model.holdings->owners.count, 0);
}

Test(holdings, shares_now_and_at_the_peak_match_plain_sums) {
    enum {
        ADDRESSES = 500,
        LINES = 9
    };
    struct thread *thread = new_thread();
    int64_t sizes[ADDRESSES] = {0}, now[LINES] = {0}, at_peak[LINES] = {0}, total = 0, peak = 0;
    for (int64_t step = 0; step < 50000; step++) {
        size_t slot = next_random() % ADDRESSES, line = slot % LINES;
        int64_t change = sizes[slot] ? -sizes[slot] : (int64_t)(next_random() % 1000 + 1);
        if (change > 0)
            take(thread, (slot + 1) << 9, change, 1, line + 1, step * step * 1000);
        else
            give((slot + 1) << 9, step * step * 1000);
        sizes[slot] += change;
        now[line] += change;
        if ((total += change) > peak) {
            peak = total;
            memcpy(at_peak, now, sizeof now);
        }
    }
    cr_assert(gpu()->now->bytes == total && gpu()->now->peak == peak);
    struct share shares[LINES];
    cr_assert_eq(holdings_shares(&model, 0, share_by_line, false, shares, LINES), LINES);
    for (size_t i = 0; i < LINES; i++) {
        size_t line = 0;
        while (call_from(thread, "", (line + 1) % 2 ? "odd" : "even", line + 1).event.stack !=
               shares[i].largest->event.stack)
            line++;
        cr_assert(shares[i].bytes == now[line] && shares[i].at_peak == at_peak[line]);
        cr_assert(!i || shares[i].bytes <= shares[i - 1].bytes);
    }

    holdings_log(&model);
    const cJSON *points = cJSON_GetObjectItem(last_record("memory"), "points"), *point;
    double highest = 0, last = 0, time = 0;
    cJSON_ArrayForEach (point, points) {
        cr_assert_geq(point->child->valuedouble, time);
        time = point->child->valuedouble;
        last = point->child->next->valuedouble + point->child->next->next->valuedouble;
        highest = last > highest ? last : highest;
    }
    cr_assert(highest == (double)peak && last == (double)total);
    cr_assert(cJSON_GetArraySize(points) > PLOT_SPANS / 2 &&
              cJSON_GetArraySize(points) <= 2 * PLOT_SPANS + 2);
}

Test(holdings, a_small_log_goes_without_and_stays_complete) {
    take(new_thread(), 0x1000, 100, 1, 1, 0);
    model.log.limit = model.log.size + 200;
    holdings_log(&model);
    cr_assert(log_is_complete(&model.log));
    cr_assert_eq(count_records("memory"), 0);
}

Test(holdings, sizes_read_well) {
    const struct {
        int64_t bytes;
        const char *text;
    } sizes[] = {{0, "0 bytes"},           {1, "1 byte"},         {1536, "1.5 KiB"},
                 {(1 << 20) - 1, "1 MiB"}, {20 << 20, "20 MiB"},  {(1 << 30) - 1, "1.0 GiB"},
                 {80LL << 30, "80.0 GiB"}, {INT64_MAX, "8.0 EiB"}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        cr_assert_str_eq(size_text(sizes[i].bytes).text, sizes[i].text);
}
