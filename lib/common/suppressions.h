/* Suppression files: `check:pattern` lines. Nothing here allocates, as the shim uses it too. */
#pragma once

#include "lib/common/checks.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SUPPRESSION_ADDRESS_SIZE = 40,
    MAX_SUPPRESSIONS_SIZE = 16 << 20 /* of one file, in the shim and in the command */
};

struct suppression {
    enum check check; /* CHECK_COUNT for `*`, every check */
    const char *pattern;
    unsigned line;
};

struct suppression_reader {
    char *next, *end;
    unsigned line;
};

enum suppression_status {
    SUPPRESSION_FOUND,
    SUPPRESSION_BAD,
    SUPPRESSION_END
};

/* `text` is a whole file with a NUL after its `size` bytes. Reading cuts it into strings. */
void suppression_reader_init(struct suppression_reader *reader, char *text, size_t size);

/* After SUPPRESSION_BAD, `rule->line` and `*problem` say where and why, and reading may go on. */
enum suppression_status suppression_read(struct suppression_reader *reader,
                                         struct suppression *rule, const char **problem);

/* `name` is a library, a function or a source file of any frame of a finding; it may be NULL. */
bool suppression_matches(const struct suppression *rule, enum check check, const char *name);

/* `*` matches any text, and a backslash takes the next character literally. */
bool glob_matches(const char *pattern, const char *name);

/* The name of a return address in one build, "@5f0c2a9e41d7b386+0x1a2b", by which the shim can
 * match a frame that only debug info names. NULL without a build ID. */
const char *suppression_address(const char *build_id, uint64_t offset,
                                char name[SUPPRESSION_ADDRESS_SIZE]);
