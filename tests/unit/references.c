/* Random retains, releases, resets and ends of threads. Wherever the process dies, the log must
 * show no more references than there are, and at exit it must show them all. */
#include "lib/model/invariants.h"
#include "lib/model/primary_refs.h"
#include "lib/track/exit.h"
#include "lib/track/primary.h"
#include "lib/track/threads.h"
#include "tests/unit/fixture.h"

TestSuite(references, .init = fixture_init, .fini = fixture_free);

enum {
    STEPS = 30000,
    THREADS = 5,
    STACKS = 7
};

static uint64_t logged[2 * STEPS]; /* by the reference's ID */
static const cJSON *last_read;

static void read_new_records(void) {
    for (const cJSON *next; (next = last_read ? last_read->next : all_records()->child);) {
        last_read = next;
        const char *type = text_of(next, "type");
        if (!strcmp(type, "reset") || (!strcmp(type, "end") && !cJSON_GetObjectItem(next, "late")))
            memset(logged, 0, sizeof logged);
        else if (cJSON_IsNumber(cJSON_GetObjectItem(next, "reference")))
            logged[(size_t)number_of(next, "reference")] = (uint64_t)number_of(next, "count");
    }
}

static uint64_t logged_total(void) {
    uint64_t total = 0;
    for (uint64_t id = 0; id <= model.contexts.last_reference_id; id++)
        total += logged[id];
    return total;
}

static unsigned pick(unsigned choices) {
    static uint64_t state;
    return (unsigned)(hash_handle(++state) >> 33) % choices;
}

static void reset(struct thread *thread) {
    struct lifecycle_call call = call_from(thread, "cuDevicePrimaryCtxReset", "app", 100);
    primary_before_reset(&model, &call);
    primary_after_reset(&model, &call, false);
}

static void retain_at(struct thread *thread, unsigned line) {
    struct lifecycle_call call = call_from(thread, "cuDevicePrimaryCtxRetain", "app", line);
    call.handle = PRIMARY;
    primary_before_retain(&model, &call);
    primary_after_retain(&model, &call, UNKNOWN);
}

Test(references, the_log_never_shows_too_many_and_ends_with_all) {
    struct thread *threads[THREADS];
    uint64_t held = 0, since_reset = 0;
    for (unsigned i = 0; i < THREADS; i++)
        threads[i] = new_thread();
    for (unsigned step = 0; step < STEPS; step++) {
        struct thread **thread = &threads[pick(THREADS)];
        if (!pick(2000)) {
            reset(*thread);
            since_reset = 0;
        } else if (!pick(10)) {
            track_thread_end(&model, *thread, 0);
            *thread = new_thread();
        } else if (held <= pick(24) || step > STEPS - 20) {
            retain_at(*thread, 10 + pick(STACKS));
            held++, since_reset++;
        } else {
            release(*thread, "app");
            held--, since_reset -= since_reset > 0;
        }
        if (step % 16)
            continue;
        read_new_records();
        cr_assert_leq(logged_total(), since_reset, "at step %u", step);
        model_check_invariants(&model);
    }
    cr_assert_lt(cJSON_GetArraySize(all_records()), STEPS / 8);
    track_exit(&model, NULL, 0);
    read_new_records();
    cr_assert_gt(since_reset, 0);
    cr_assert_eq(logged_total(), since_reset);
    cr_assert_eq(count_findings("over-release"), 0);
}
