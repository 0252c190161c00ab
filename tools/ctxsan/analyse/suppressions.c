/* Suppression files, applied with all that debug info adds to a stack. */
#include "tools/ctxsan/analyse/findings.h"

#include "tools/ctxsan/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAMED_BAD_LINES = 10
};

bool suppressions_load(struct report *report, const char *path) {
    char real[PATH_MAX];
    const char *identity = realpath(path, real) ? real : path;
    void **loaded = map_slot(&report->suppression_files, identity, strlen(identity));
    if (*loaded)
        return true;
    *loaded = report;

    size_t size;
    char *text = read_all(open(path, O_RDONLY | O_CLOEXEC), MAX_SUPPRESSIONS_SIZE, &size);
    if (!text)
        return complain("%s: cannot read suppressions: %s", path,
                        errno == EFBIG ? pool_format("the file is larger than %d MiB",
                                                     MAX_SUPPRESSIONS_SIZE >> 20)
                                       : strerror(errno));
    if (why_packed(text, size))
        return complain("%s: cannot read suppressions: %s", path, why_packed(text, size));
    struct suppression_reader reader;
    suppression_reader_init(&reader, text, size);
    struct suppression read;
    const char *problem;
    unsigned bad_lines = 0;
    for (enum suppression_status status;
         (status = suppression_read(&reader, &read, &problem)) != SUPPRESSION_END;) {
        if (status == SUPPRESSION_BAD) {
            if (++bad_lines <= MAX_NAMED_BAD_LINES)
                complain("%s:%u: %s", path, read.line, problem);
            continue;
        }
        const char *check = read.check == CHECK_COUNT ? "*" : checks[read.check].name;
        struct listed_suppression *rule = pool_alloc(sizeof *rule);
        *rule =
            (struct listed_suppression){read, path, pool_format("%s:%s", check, read.pattern), 0};
        ARRAY_ADD(report->suppressions, rule);
    }
    return !bad_lines;
}

static bool matches_frame(const struct suppression *rule, enum check check,
                          const struct frame *frame) {
    char line[PATH_MAX + 16] = "";
    if (frame->line && strchr(rule->pattern, ':'))
        snprintf(line, sizeof line, "%s:%d", frame->path ? frame->path : frame->file, frame->line);
    char address[SUPPRESSION_ADDRESS_SIZE] = "";
    if (*rule->pattern == '@' && frame->binary)
        suppression_address(frame->binary->build_id, frame->offset, address);
    const char *const names[] = {frame->function,     frame->symbol,
                                 frame->library,      frame->binary ? frame->binary->path : NULL,
                                 frame->file,         frame->path,
                                 *line ? line : NULL, *address ? address : NULL};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (suppression_matches(rule, check, names[i]))
            return true;
    return false;
}

/* The index of the first rule that matches, or the count. Remembered, since one stack may have
 * leaked a hundred thousand contexts. */
static size_t first_match(struct report *report, enum check check, const struct stack *stack) {
    const uintptr_t key[] = {check, (uintptr_t)stack};
    size_t **known = (size_t **)map_slot(&report->suppression_matches, key, sizeof key);
    if (*known)
        return **known;
    size_t *index = *known = pool_alloc(sizeof *index);
    for (; *index < report->suppressions.count; ++*index) {
        const struct suppression *rule = &report->suppressions.items[*index]->suppression;
        if (suppression_matches(rule, check, stack->library ? stack->library : ""))
            return *index;
        for (size_t i = 0; i < stack->entries.count; i++)
            if (matches_frame(rule, check, stack->entries.items[i].frame))
                return *index;
    }
    return *index;
}

static bool ignores(const struct finding *finding, size_t event) {
    const struct labels *labels = finding->events.items[event].event.labels;
    return labels && !finding->newer_check && labels->ignores[finding->check];
}

struct listed_suppression *suppressions_match(struct report *report,
                                              const struct finding *finding) {
    if (finding->events.count && (ignores(finding, 0) || ignores(finding, finding->cause))) {
        report->ignored.text = "ctxsan_ignore"; /* a rule that no file has */
        return &report->ignored;
    }
    enum check check = finding->newer_check ? CHECK_COUNT : finding->check;
    if (!report->suppressions.count)
        return NULL;
    /* A rule for one launch must not hide a fault that may be another's. */
    size_t first = finding->events.count
                       ? SIZE_MAX
                       : first_match(report, check, finding_cause(report, finding));
    size_t of_suspects = 0;
    for (size_t i = 0; i < finding->events.count; i++) {
        const struct finding_event *event = &finding->events.items[i];
        size_t index = first_match(report, check, event_stack(report, &event->event));
        if (is_suspect(event))
            of_suspects = index > of_suspects ? index : of_suspects;
        else
            first = index < first ? index : first;
    }
    if (finding_suspects(finding) && of_suspects < first)
        first = of_suspects;
    return first < report->suppressions.count ? report->suppressions.items[first] : NULL;
}
