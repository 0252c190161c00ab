#include "tools/ctxsan/report/source.h"

#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/unicode.h"

#include <string.h>

enum {
    MAX_SOURCE_FILE = 16 << 20,
    MAX_SHOWN = 200,
    TAB_WIDTH = 4
};

struct source {
    int64_t mtime;
    ARRAY(const char *) lines;
};

static const struct source *load(struct report *report, const char *path) {
    void **slot = map_slot(&report->sources, &path, sizeof path);
    if (*slot)
        return *slot;
    struct source *source = *slot = pool_alloc(sizeof *source);
    struct stat status;
    size_t size;
    char *text = read_all(open_regular(unicode_to_path(path), &status), MAX_SOURCE_FILE, &size);
    if (text)
        source->mtime = status.st_mtime;
    while (text && *text) {
        char *line = strsep(&text, "\n");
        line[strcspn(line, "\r")] = '\0';
        ARRAY_ADD(source->lines, line);
    }
    return source;
}

static const char *tidy(const char *line) {
    char shown[MAX_SHOWN + 16], *end = shown;
    while (*line && end < shown + MAX_SHOWN) {
        const char *start = line;
        if (unicode_next(&line) == '\t')
            end = mempcpy(end, "    ", (size_t)(TAB_WIDTH - (end - shown) % TAB_WIDTH));
        else
            end = mempcpy(end, start, (size_t)(line - start));
    }
    while (end > shown && end[-1] == ' ')
        end--;
    return pool_format("%.*s%s", (int)(end - shown), shown, *line ? " ..." : "");
}

const char *source_line(struct report *report, const struct process *process,
                        const struct frame *frame, int number) {
    if (!frame || !frame->path || !frame->line)
        return NULL;
    const struct source *source = load(report, frame->path);
    /* A reproducible build dates its files 0 or 1. */
    bool dated = frame->binary && frame->binary->mtime > 1;
    int64_t made = dated ? frame->binary->mtime : process->start / 1000000000;
    if (source->mtime > made || number < 1 || (size_t)number > source->lines.count)
        return NULL;
    return tidy(source->lines.items[number - 1]);
}

const char *source_text(struct report *report, const struct process *process,
                        const struct frame *frame) {
    const char *line = frame ? source_line(report, process, frame, frame->line) : NULL;
    return line ? line + strspn(line, " ") : NULL;
}
