/* Reads a file line by line in bounded memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_LINE = 4 << 20
};

enum line_status {
    LINE_READ,
    LINE_END,
    LINE_TOO_LONG,
    LINE_FAILED /* errno says why */
};

struct lines {
    int fd;
    char *text; /* the current line, with a NUL after it, and no BOM or space around it */
    size_t length;
    size_t number;
    bool unfinished; /* no newline follows it */

    char *buffer;
    size_t start, end, capacity;
    bool at_end;
};

/* On failure errno says why, and `fd` is -1. */
bool lines_open(struct lines *lines, const char *path);

/* Blank lines are skipped. */
enum line_status lines_next(struct lines *lines);
void lines_close(struct lines *lines);
