/* Many threads in the shim at once. `make test-thread` runs these under ThreadSanitizer. */
#include "tests/support/findings.h"

TestSuite(stress, .init = needs_stand_in);

static struct run *run_stress(const char *command, const char *setting) {
    struct run *run = RUN(command, .env = {"TSAN_OPTIONS=halt_on_error=1", setting});
    EXPECT(run, !strstr(run->err, "ThreadSanitizer"));
    expect_status(run, 0);
    EXPECT(run, is_complete(run));
    return run;
}

/* Those of a busy stack are counted, not listed. Only one stack here is busy. */
static long count_created(struct run *run) {
    long unlisted = 0;
    const cJSON *record, *context;
    cJSON_ArrayForEach (record, records_of(run)) {
        if (!has_text(record, "type", "churn"))
            continue;
        cJSON_ArrayForEach (context, records_of(run))
            if (has_text(context, "kind", "created") &&
                number_of(context, "id") == number_of(record, "context"))
                unlisted = number_of(record, "count");
    }
    return unlisted + (long)count_with(records_of(run), "kind", "created");
}

static void check_correct(const char *setting) {
    struct run *run = run_stress("hostile stress_correct 20", setting);
    expect_findings(run, "no context-leak; no primary-leak");
    EXPECT(run, count_created(run) == 64 * 20 + 1);
    EXPECT(run, count_records(run, "end") == count_records(run, "context"));
}

Test(stress, correct_threads_give_no_finding) {
    check_correct(NULL);
}

Test(stress, correct_threads_with_a_trace) {
    check_correct("CTXSAN_TRACE=1");
}

Test(stress, correct_threads_with_all_stacks) {
    check_correct("CTXSAN_STACKS=all");
}

Test(stress, contexts_destroyed_under_other_threads) {
    expect_findings(run_stress("hostile stress_faulty 40", NULL),
                    "error use-after-destroy; may destroy-while-current");
}
