#include "tests/support/findings.h"

#include <stdlib.h>

enum {
    MAX_CLAUSES = 8,
    MAX_WORDS = 12
};

struct clause {
    const char *text, *verb, *check;
    const char *words[MAX_WORDS];
    size_t word_count;
};

struct clauses {
    struct clause items[MAX_CLAUSES];
    size_t count;
};

static bool same(const char *one, const char *other) {
    return strcmp(one, other) == 0;
}

static void parse(const char *text, struct clauses *clauses) {
    char *rest;
    for (char *part = strtok_r(format("%s", text), ";", &rest); part;
         part = strtok_r(NULL, ";", &rest)) {
        cr_assert(clauses->count < MAX_CLAUSES);
        struct clause *clause = &clauses->items[clauses->count++];
        char *words;
        clause->text = format("%s", part);
        clause->verb = strtok_r(part, " ", &words);
        clause->check = strtok_r(NULL, " ", &words);
        cr_assert(clause->check, "bad clause: %s", clause->text);
        for (char *word; (word = strtok_r(NULL, " ", &words));) {
            cr_assert(clause->word_count < MAX_WORDS);
            clause->words[clause->word_count++] = word;
        }
    }
}

/* The path in the debug information is the build machine's, so only its end is used. */
static const char *source_line(const cJSON *frame) {
    const char *path = strstr(text_of(frame, "file"), "tests/programs/");
    if (!path)
        return "";
    char *rest = read_text(path), *line = NULL;
    cr_assert(rest, "cannot read %s: run the suite from the repository's root", path);
    for (long number = number_of(frame, "line"); number > 0; number--)
        line = strsep(&rest, "\n");
    return line ? line : "";
}

bool event_passes(const cJSON *event, const char *label) {
    const cJSON *frame;
    cJSON_ArrayForEach (frame, member(event, "stack"))
        if (strstr(source_line(frame), format("/* @%s */", label)))
            return true;
    return false;
}

static bool is_of(const cJSON *finding, const char *severity, const char *check) {
    return has_text(finding, "severity", severity) && has_text(finding, "check", check);
}

static bool satisfies_word(const cJSON *finding, const char *word, int alike) {
    const cJSON *events = member(finding, "events"), *event;
    switch (word[0]) {
    case '@':
        cJSON_ArrayForEach (event, events)
            if (event_passes(event, word + 1))
                return true;
        return false;
    case '!':
        return event_passes(cJSON_GetArrayItem(events, (int)number_of(finding, "cause")), word + 1);
    case 'x':
        return alike == 1 && number_of(finding, "count") == strtol(word + 1, NULL, 10);
    default:
        return same(word, "unprinted");
    }
}

static bool is_satisfied(const cJSON *findings, const struct clause *clause) {
    const cJSON *finding;
    int alike = 0;
    cJSON_ArrayForEach (finding, findings)
        alike += is_of(finding, clause->verb, clause->check);
    cJSON_ArrayForEach (finding, findings) {
        bool fits = is_of(finding, clause->verb, clause->check);
        for (size_t i = 0; fits && i < clause->word_count; i++)
            fits = satisfies_word(finding, clause->words[i], alike);
        if (fits)
            return true;
    }
    return false;
}

static bool is_printed(const struct run *run, const char *severity, const char *check) {
    return strstr(run->err, format("%s[%s]: ", severity, check)) != NULL;
}

static void expect_clause(struct run *run, const struct clause *clause) {
    if (same(clause->verb, "may"))
        return;
    if (same(clause->verb, "no")) {
        if (first_with(findings_of(run), "check", clause->check))
            fail(run, "expected %s", clause->text);
        return;
    }
    if (!is_satisfied(findings_of(run), clause))
        fail(run, "expected in the report: %s", clause->text);
    if (!same(clause->verb, "note") && !strstr(clause->text, "unprinted") &&
        !is_printed(run, clause->verb, clause->check))
        fail(run, "expected on stderr: %s", clause->text);
}

static bool is_allowed(const struct clauses *clauses, const char *severity, const char *check) {
    for (const struct clause *clause = clauses->items; clause < clauses->items + clauses->count;
         clause++)
        if (same(clause->check, check) &&
            (same(clause->verb, "may") || same(clause->verb, severity)))
            return true;
    return false;
}

static void expect_nothing_else(struct run *run, const struct clauses *clauses,
                                const char *severity) {
    static const char *const names[] = {
#define CHECK(id, name, ...) name,
#include "lib/common/checks.def"
#undef CHECK
    };
    for (size_t i = 0; i < COUNT(names); i++) {
        bool found = is_printed(run, severity, names[i]);
        const cJSON *finding;
        cJSON_ArrayForEach (finding, findings_of(run))
            found |= is_of(finding, severity, names[i]);
        if (found && !is_allowed(clauses, severity, names[i]))
            fail(run, "did not expect %s[%s]", severity, names[i]);
    }
}

void expect_findings(struct run *run, const char *text) {
    struct clauses clauses = {0};
    parse(text, &clauses);
    for (size_t i = 0; i < clauses.count; i++)
        expect_clause(run, &clauses.items[i]);
    expect_nothing_else(run, &clauses, "error");
    expect_nothing_else(run, &clauses, "warning");
}

void expect_stacks_start_at_calls(struct run *run) {
    const cJSON *finding, *event;
    cJSON_ArrayForEach (finding, findings_of(run)) {
        cJSON_ArrayForEach (event, member(finding, "events")) {
            const cJSON *frame = cJSON_GetArrayItem(member(event, "stack"), 0);
            /* A fork is seen from within libc. */
            while (has_text(event, "call", "fork") && has_text(frame, "origin", "system"))
                frame = frame->next;
            const char *line = source_line(frame);
            /* The programs call the unsuffixed release and reset by other names. */
            if (frame && !strstr(line, text_of(event, "call")) && !strstr(line, "legacy_"))
                fail(run, "the stack of %s starts at %s, %s:%ld", text_of(event, "call"),
                     text_of(frame, "function"), text_of(frame, "file"), number_of(frame, "line"));
        }
    }
}
