#include "lib/common/suppressions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static char *trim(char *start, char *end) {
    while (start < end && is_blank(*start))
        start++;
    while (end > start && is_blank(end[-1]))
        end--;
    *end = '\0';
    return start;
}

/* A `#` inside a word is no comment: Rust names its closures `{closure#0}`. */
static char *find_comment(char *line, char *end) {
    for (char *at = line; at < end; at++)
        if (*at == '#' && (at == line || is_blank(at[-1])))
            return at;
    return end;
}

void suppression_reader_init(struct suppression_reader *reader, char *text, size_t size) {
    reader->next = text;
    reader->end = text + size;
    reader->line = 0;
}

/* Steps over one line, ended by LF, CRLF or CR, and returns where its text ends. */
static char *take_line(struct suppression_reader *reader) {
    char *end = reader->next;
    while (end < reader->end && *end != '\n' && *end != '\r')
        end++;
    reader->next = end == reader->end ? end : end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    reader->line++;
    return end;
}

static const char *parse_rule(char *line, struct suppression *rule) {
    char *colon = strchr(line, ':');
    if (!colon)
        return "expected check:pattern";
    rule->pattern = trim(colon + 1, colon + strlen(colon));
    const char *name = trim(line, colon);
    if (!strcmp(name, "*"))
        rule->check = CHECK_COUNT;
    else if (!check_from_name(name, &rule->check))
        return "unknown check (`ctxsan explain` lists them)";
    return *rule->pattern ? NULL : "the pattern is empty (* matches everything)";
}

enum suppression_status suppression_read(struct suppression_reader *reader,
                                         struct suppression *rule, const char **problem) {
    while (reader->next < reader->end) {
        char *line = reader->next;
        char *end = take_line(reader);
        rule->line = reader->line;
        if (memchr(line, '\0', (size_t)(end - line))) {
            *problem = !strncmp(line, "\x1f\x8b", 2)
                           ? "it is compressed with gzip; unpack it with gunzip"
                           : "it holds NUL bytes; save the file as UTF-8, not UTF-16";
            return SUPPRESSION_BAD;
        }
        /* Any line may have a byte order mark, since files get joined. */
        if (end - line >= 3 && !memcmp(line, "\xEF\xBB\xBF", 3))
            line += 3;
        line = trim(line, find_comment(line, end));
        if (!*line)
            continue;
        *problem = parse_rule(line, rule);
        return *problem ? SUPPRESSION_BAD : SUPPRESSION_FOUND;
    }
    return SUPPRESSION_END;
}

/* Not fnmatch, which may allocate and would read the brackets of `operator[]` as a set. */
bool glob_matches(const char *pattern, const char *name) {
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        const char *literal = pattern[0] == '\\' && pattern[1] ? pattern + 1 : pattern;
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (*literal == *name) {
            pattern = literal + 1;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool suppression_matches(const struct suppression *rule, enum check check, const char *name) {
    if (rule->check != CHECK_COUNT && rule->check != check)
        return false;
    /* A path also matches by its tail, from any slash on. */
    while (name) {
        if (glob_matches(rule->pattern, name))
            return true;
        const char *slash = strchr(name, '/');
        name = slash ? slash + 1 : NULL;
    }
    return false;
}

const char *suppression_address(const char *build_id, uint64_t offset,
                                char name[SUPPRESSION_ADDRESS_SIZE]) {
    if (!build_id || !*build_id)
        return NULL;
    snprintf(name, SUPPRESSION_ADDRESS_SIZE, "@%.16s+0x%" PRIx64, build_id, offset);
    return name;
}
