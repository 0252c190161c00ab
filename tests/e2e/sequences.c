/* Seeded random sequences over several threads: the shadow stack always equals the driver's. */
#include "tests/support/findings.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 8,
    MAX_CONTEXTS = 4096
};

/* Each thread's states as lines of text. A call that changed nothing adds no line. */
struct history {
    struct lane {
        long thread;
        const char *last;
        FILE *out;
        char *text;
        size_t size;
    } lanes[MAX_THREADS];
};

static struct lane *lane_of(struct history *history, long thread) {
    struct lane *lane = history->lanes;
    while (lane->out && lane->thread != thread)
        cr_assert(++lane < history->lanes + MAX_THREADS, "too many threads");
    if (!lane->out) {
        lane->thread = thread;
        lane->last = "0x0 0";
        lane->out = open_memstream(&lane->text, &lane->size);
    }
    fflush(lane->out);
    return lane;
}

static void add_state(struct history *history, long thread, const char *state) {
    struct lane *lane = lane_of(history, thread);
    if (strcmp(state, lane->last) != 0)
        fprintf(lane->out, "%s\n", state);
    lane->last = state;
}

static void read_driver_history(const struct run *run, struct history *history) {
    static const char prefix[] = "state ";
    for (char *rest = format("%s", run->out); rest;) {
        char *line = strsep(&rest, "\n"), *state;
        if (strncmp(line, prefix, strlen(prefix)) != 0)
            continue;
        long thread = strtol(line + strlen(prefix), &state, 10);
        add_state(history, thread, state + 1);
    }
}

static void read_shadow_history(struct run *run, struct history *history) {
    const char *handles[MAX_CONTEXTS] = {0};
    const cJSON *record;
    cJSON_ArrayForEach (record, records_of(run)) {
        long id = number_of(record, has_text(record, "type", "context") ? "id" : "context");
        EXPECT(run, id < MAX_CONTEXTS);
        if (id > 0 && member(record, "handle"))
            handles[id] = text_of(record, "handle");
    }
    cJSON_ArrayForEach (record, records_of(run)) {
        if (!has_text(record, "type", "trace"))
            continue;
        long id = number_of(record, "context");
        const char *handle = id < 0 ? "0x0" : handles[id];
        EXPECT(run, handle);
        add_state(history, number_of(record, "thread"),
                  format("%s %ld", handle, number_of(record, "depth")));
    }
}

static void expect_same_stacks(struct run *run) {
    struct history driver = {0}, shadow = {0};
    read_driver_history(run, &driver);
    read_shadow_history(run, &shadow);
    EXPECT(run, driver.lanes[0].out);
    for (size_t i = 0; i < MAX_THREADS && driver.lanes[i].out; i++) {
        long thread = driver.lanes[i].thread;
        const char *wanted = lane_of(&driver, thread)->text, *got = lane_of(&shadow, thread)->text;
        size_t same = 0;
        for (size_t at = 0; wanted[at] && wanted[at] == got[at]; at++)
            if (wanted[at] == '\n')
                same = at + 1;
        expect_text(run,
                    format("from their first difference, thread %ld's tops and depths", thread),
                    got + same, wanted + same);
    }
}

static void check_sequence(int seed, int calls, const char *fault, const char *findings) {
    struct run *run =
        RUN(format("sequences random %d %d %d %s", seed, 1 + seed % MAX_THREADS, calls, fault),
            .env = {"CTXSAN_TRACE=1"});
    expect_status(run, 0);
    expect_same_stacks(run);
    /* A random walk may take a stack deep enough for a warning that it keeps growing. */
    expect_findings(run, format("%s; may unbalanced-push", findings));
}

/* TEST_SEED moves every seed, to explore beyond the usual sequences. */
static int first_seed(void) {
    const char *seed = getenv("TEST_SEED");
    return seed ? (int)strtol(seed, NULL, 10) : 1;
}

Test(sequences, long_and_valid, .init = needs_stand_in) {
    for (int i = 0; i < 24; i++)
        check_sequence(first_seed() + i, 3000, "none", "");
}

Test(sequences, short_and_valid) {
    for (int i = 1; i < 3; i++)
        check_sequence(first_seed() + i, 150, "none", "");
}

Test(sequences, short_with_a_fault) {
    check_sequence(first_seed() + 3, 150, "wrong-context", "error wrong-context x1 @injected");
}

static void check_fault(const char *severity, const char *check) {
    for (int i = 0; i < 4; i++)
        check_sequence(first_seed() + 3 * i, 600, check,
                       format("%s %s x1 @injected", severity, check));
}

#define FAULT(name, severity, check)                \
    Test(sequences, name, .init = needs_stand_in) { \
        check_fault(severity, check);               \
    }

FAULT(destroy_while_current, "error", "destroy-while-current")
FAULT(context_leak, "error", "context-leak")
FAULT(double_destroy, "error", "double-destroy")
FAULT(invalid_destroy, "error", "invalid-destroy")
FAULT(over_release, "error", "over-release")
FAULT(use_after_destroy, "error", "use-after-destroy")
FAULT(unbalanced_pop, "warning", "unbalanced-pop")
FAULT(no_context, "error", "no-context")
FAULT(wrong_context, "error", "wrong-context")
