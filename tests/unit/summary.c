#include "lib/leaks/summary.h"

#include <criterion/criterion.h>

struct tally {
    uint64_t counts[CHECK_COUNT][SEVERITY_COUNT], all;
};

static void add(void *user, const struct summary_fault *fault) {
    struct tally *tally = user;
    tally->counts[fault->check][fault->severity] += fault->count;
    tally->all += fault->count;
}

static struct tally take(struct process_summary summary) {
    struct tally tally = {0};
    summary.report = add;
    summary.user = &tally;
    process_summary_check(&summary);
    return tally;
}

#define CONTEXTS(array) .contexts = (array), .context_count = sizeof(array) / sizeof *(array)

Test(summary, a_leak_is_as_sure_as_the_ending) {
    struct summary_context contexts[] = {{.id = 1},
                                         {.id = 2, .ended = true},
                                         {.id = 3, .adopted = true},
                                         {.id = 4, .kind = CONTEXT_PRIMARY}};
    static const enum severity expected[] = {[ENDING_EXITED] = SEVERITY_ERROR,
                                             [ENDING_UNKNOWN] = SEVERITY_WARNING,
                                             [ENDING_KILLED] = SEVERITY_NOTE};
    for (enum ending ending = 0; ending < ENDING_RUNNING; ending++) {
        struct tally tally = take((struct process_summary){CONTEXTS(contexts), .ending = ending});
        cr_assert(tally.all == 1 && tally.counts[CHECK_CONTEXT_LEAK][expected[ending]]);
    }
    cr_assert_eq(take((struct process_summary){CONTEXTS(contexts), .ending = ENDING_RUNNING}).all,
                 0);
    cr_assert(take((struct process_summary){CONTEXTS(contexts), .lost_records = true})
                  .counts[CHECK_CONTEXT_LEAK][SEVERITY_NOTE]);
}

Test(summary, references_leak_by_call_site_and_thread) {
    struct summary_reference references[] = {{.owner = 1, .site = 1, .holder = "app", .count = 1},
                                             {.owner = 2, .site = 1, .holder = "app", .count = 1},
                                             {.owner = 1, .site = 2, .holder = "app", .count = 1},
                                             {.owner = 3, .site = 1, .holder = "app", .count = 0},
                                             {.owner = 1, .site = 1, .holder = "app", .count = 2}};
    struct tally tally =
        take((struct process_summary){.references = references, .reference_count = 5});
    cr_assert_eq(tally.counts[CHECK_PRIMARY_LEAK][SEVERITY_WARNING], 3);
    cr_assert_eq(tally.counts[CHECK_PRIMARY_LEAK][SEVERITY_NOTE], 2);
}

Test(summary, strays_are_idle_on_a_gpu_that_did_no_work) {
    struct summary_context contexts[] = {
        {.id = 1,
         .kind = CONTEXT_PRIMARY,
         .device = 1,
         .stack = 1,
         .worked = true,
         .worked_at = 50},
        {.id = 2, .kind = CONTEXT_PRIMARY, .device = 0, .stack = 2},
        {.id = 3, .kind = CONTEXT_PRIMARY, .device = 2, .stack = 1},
        {.id = 4, .device = 3, .stack = 3, .ended = true, .ended_at = 40},
        {.id = 5, .device = 1, .stack = 4, .ended = true, .ended_at = 60}};
    struct tally tally = take((struct process_summary){CONTEXTS(contexts)});
    cr_assert_eq(tally.counts[CHECK_STRAY_CONTEXT][SEVERITY_WARNING], 1);
    cr_assert_eq(tally.counts[CHECK_STRAY_CONTEXT][SEVERITY_NOTE], 1);
    cr_assert_eq(tally.all, 2);
}

Test(summary, churn_is_counted_by_call_site) {
    struct summary_context contexts[14];
    for (uint32_t i = 0; i < 14; i++)
        contexts[i] = (struct summary_context){.id = i + 1, .site = i % 3, .ended = true};
    cr_assert_eq(take((struct process_summary){CONTEXTS(contexts)})
                     .counts[CHECK_CONTEXT_CHURN][SEVERITY_NOTE],
                 10);
}
