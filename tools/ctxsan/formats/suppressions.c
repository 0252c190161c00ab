/* --gen-suppressions: a rule for each finding, as narrow as it can be and still outlive edits. */
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/unicode.h"

#include <string.h>

/* What a line of text cannot hold is left to a wildcard. */
static const char *as_pattern(const char *name) {
    char *pattern = pool_alloc(2 * strlen(name) + 1), *end = pattern;
    while (*name) {
        const char *start = name;
        uint32_t character = unicode_next(&name);
        if (!unicode_is_inert(character) || (character == ' ' && (end == pattern || !*name))) {
            *end++ = '*';
            continue;
        }
        if (character == '*' || character == '\\' || character == '#')
            *end++ = '\\';
        end = mempcpy(end, start, (size_t)(name - start));
    }
    return pattern;
}

static const char *choose_pattern(const struct frame *frame) {
    if (!frame)
        return "*";
    /* A rule matches any frame, so these two names would hide every fault of the check. */
    bool outermost = frame->function &&
                     (!strcmp(frame->function, "main") || !strcmp(frame->function, "<module>"));
    if (frame->line && (outermost || !frame->function))
        return pool_format("%s:%d", as_pattern(path_base(frame->file)), frame->line);
    const char *name = frame->function ? frame->function : frame->library;
    return name && *name ? as_pattern(name) : "*";
}

/* False if it was written before. */
static bool is_new(struct map *written, const char *rule) {
    void **seen = map_slot(written, rule, strlen(rule));
    bool fresh = !*seen;
    *seen = written;
    return fresh;
}

/* The shim reads no debug info and demangles little, so it knows only a plain function by name. */
static bool shim_can_match(const struct frame *frame, const char *pattern) {
    return frame->python || (!frame->inlined && frame->symbol && !strcmp(frame->symbol, pattern));
}

static void write_rule(const struct printer *out, struct report *report, struct map *written,
                       const struct finding *finding, const struct frame *frame) {
    const char *check = finding_check_name(finding), *pattern = choose_pattern(frame);
    const char *rule = pool_format("%s:%s", finding->newer_check ? "*" : check, pattern);
    if (is_new(written, rule)) {
        print_newline(out); /* the file that this is added to may lack its last newline */
        print_line(out, STYLE_PLAIN, "# %s: %s", frame ? describe_place(report, frame) : "no stack",
                   finding->message);
        print_line(out, STYLE_PLAIN, "%s", rule);
    }
    char address[SUPPRESSION_ADDRESS_SIZE];
    if (!frame || finding->newer_check || shim_can_match(frame, pattern) || !frame->binary ||
        !suppression_address(frame->binary->build_id, frame->offset, address))
        return;
    rule = pool_format("%s:%s", check, as_pattern(address));
    if (is_new(written, rule))
        print_line(out, STYLE_PLAIN, "%s  # the same in this build, for the running program", rule);
}

void format_suppressions(struct report *report, FILE *file) {
    const struct printer out = {file, false};
    struct map written = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        if (finding->in_baseline ||
            (finding->severity == SEVERITY_NOTE && report->request->fail_on != SEVERITY_NOTE))
            continue;
        for (size_t j = 0; j < finding->causes.count; j++)
            write_rule(&out, report, &written, finding, finding->causes.items[j]->user_frame);
    }
}
