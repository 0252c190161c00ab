/* The scenarios: the driver answers as the real one did, and ctxsan finds what it must. */
#include "tests/support/findings.h"

#include <signal.h>

#define ANSWERS "tests/programs/scenarios/answers.txt"

/* The real driver's answers differ from run to run after these words. */
static const struct variation {
    const char *scenario, *settled_until;
} variations[] = {
    {"handle_reuse", "just destroyed: "},
    {"push_destroyed", "cuMemAlloc -> 709\n"},
    {"set_destroyed", "cuMemAlloc -> 709\n"},
    {"green_stale_view", "cuMemAlloc -> 709\n"},
};

/* The real driver reads freed memory in these. That nearly always crashes it, but may not. */
static bool may_survive(const char *name) {
    return on_real_driver() &&
           (!strcmp(name, "stream_outlives_context") || !strcmp(name, "graph_outlives_context"));
}

static const char *settled_part(const char *name, const char *answers) {
    for (size_t i = 0; i < COUNT(variations); i++) {
        const char *words = variations[i].settled_until, *found = strstr(answers, words);
        if (found && strcmp(variations[i].scenario, name) == 0)
            return format("%.*s%s", (int)(found - answers), answers, words);
    }
    return answers;
}

static const char *recorded_answers(const char *name) {
    const char *all = read_text(ANSWERS), *heading = format("== %s\n", name);
    cr_assert(all, "cannot read %s: run the suite from the repository's root", ANSWERS);
    const char *start = strstr(all, heading);
    cr_assert(start, "%s lacks %s", ANSWERS, name);
    start += strlen(heading);
    const char *end = strstr(start, "\n== ");
    return settled_part(name, end ? format("%.*s", (int)(end + 1 - start), start) : start);
}

static const char *answers_of(const char *name, const struct run *run) {
    const char *answers = format("%s  exit %d\n", run->out, run->status);
    /* What lies in the freed context decides between two errors. */
    const char *other = strstr(answers, "-> 201\n");
    if (other && on_real_driver() && !strcmp(name, "double_destroy"))
        answers = format("%.*s-> 709%s", (int)(other - answers), answers, strchr(other, '\n'));
    return settled_part(name, answers);
}

static void expect_recorded_answers(const char *name, const struct run *run, const char *whose) {
    expect_text(run, whose, answers_of(name, run), recorded_answers(name));
}

static void check_scenario(const char *name, const char *findings) {
    const struct run *stand_in = RUN("scenarios", name, .native = true, .driver = DRIVER_STAND_IN);
    expect_recorded_answers(name, stand_in, "the stand-in's answers");

    struct run *run = RUN("scenarios", name);
    if (may_survive(name) && run->status == 0) {
        EXPECT(run, strstr(run->out, stand_in->out) == run->out);
    } else if (strcmp(answers_of(name, run), recorded_answers(name)) != 0) {
        /* Real contexts are slow, so the driver runs alone only to tell whose fault it is. */
        expect_recorded_answers(name, run_natively(run), "the driver's answers");
        expect_recorded_answers(name, run, "the answers under the shim");
    }

    expect_findings(run, findings);
    expect_stacks_start_at_calls(run);
}

#define SCENARIO(name, findings)         \
    Test(scenarios, name) {              \
        check_scenario(#name, findings); \
    }
#include "tests/e2e/scenarios.def"
#undef SCENARIO

Test(scenarios, programs_answers_and_rows_agree) {
    static const char *const names[] = {
#define SCENARIO(name, findings) #name,
#include "tests/e2e/scenarios.def"
#undef SCENARIO
    };
    const struct run *list = RUN("scenarios", .native = true, .driver = DRIVER_STAND_IN);
    EXPECT(list, count_occurrences(list->out, "\n") == COUNT(names));
    EXPECT(list, count_occurrences(read_text(ANSWERS), "== ") == COUNT(names));
}

Test(scenarios, whole_story_is_out_before_a_crash) {
    struct run *run = RUN("scenarios stream_outlives_context");
    if (run->status != 0 || !may_survive("stream_outlives_context"))
        expect_status(run, 128 + SIGSEGV);
    EXPECT(run, count_with(records_of(run), "check", "use-after-destroy") == 1);
    static const char *const parts[] = {
        "cuStreamSynchronize", "cuStreamCreate",          "cuCtxDestroy",
        "cuCtxCreate",         "stream_outlives_context", "help: "};
    for (size_t i = 0; i < COUNT(parts); i++)
        if (!strstr(run->err, parts[i]))
            fail(run, "expected \"%s\" on stderr", parts[i]);
}

Test(scenarios, events_name_their_threads) {
    struct run *run = RUN("scenarios destroy_on_other_thread");
    const cJSON *events = member(finding_of(run, "destroy-while-current"), "events");
    long pid = number_of(only_process(run), "pid");
    EXPECT(run, number_of(first_with(events, "call", "cuCtxDestroy"), "thread") == pid);
    long binder = number_of(first_with(events, "call", "cuCtxSetCurrent"), "thread");
    EXPECT(run, binder > 0 && binder != pid);
    EXPECT(run, strstr(run->err, format("\"worker\" (tid %ld)", binder)));
}
