#include "tools/ctxsan/util/lines.h"

#include "tools/ctxsan/util/pool.h"
#include "tools/ctxsan/util/progress.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 16 << 10
};

bool lines_open(struct lines *lines, const char *path) {
    *lines = (struct lines){.fd = open(path, O_RDONLY | O_CLOEXEC), .capacity = FIRST_CAPACITY};
    if (lines->fd >= 0)
        lines->buffer = pool_resize(NULL, FIRST_CAPACITY + 1);
    return lines->fd >= 0;
}

static bool refill(struct lines *lines) {
    size_t kept = lines->end - lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, kept);
    if (kept == lines->capacity) {
        lines->capacity *= 2;
        lines->buffer = pool_resize(lines->buffer, lines->capacity + 1);
    }
    ssize_t got = read(lines->fd, lines->buffer + kept, lines->capacity - kept);
    if (got < 0)
        return false;
    progress_advance((uint64_t)got);
    lines->start = 0;
    lines->end = kept + (size_t)got;
    lines->at_end = !got;
    return true;
}

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static void trim(struct lines *lines) {
    size_t skipped = lines->length >= 3 && !memcmp(lines->text, "\xEF\xBB\xBF", 3) ? 3 : 0;
    while (skipped < lines->length && is_space(lines->text[skipped]))
        skipped++;
    lines->text += skipped;
    lines->length -= skipped;
    while (lines->length && is_space(lines->text[lines->length - 1]))
        lines->length--;
    lines->text[lines->length] = '\0';
}

enum line_status lines_next(struct lines *lines) {
    for (;;) {
        size_t waiting = lines->end - lines->start;
        if (!waiting && lines->at_end)
            return LINE_END;
        char *start = lines->buffer + lines->start;
        char *newline = memchr(start, '\n', waiting);
        lines->length = newline ? (size_t)(newline - start) : waiting;
        if (lines->length > MAX_LINE) {
            lines->number++;
            return LINE_TOO_LONG;
        }
        if (!newline && !lines->at_end) {
            if (!refill(lines))
                return LINE_FAILED;
            continue;
        }
        lines->text = start;
        lines->start += lines->length + (newline != NULL);
        lines->number++;
        lines->unfinished = !newline;
        trim(lines);
        if (lines->length)
            return LINE_READ;
    }
}

void lines_close(struct lines *lines) {
    pool_free(lines->buffer);
    close(lines->fd);
    lines->fd = -1;
}
