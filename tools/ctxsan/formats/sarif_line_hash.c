#include "tools/ctxsan/formats/sarif_line_hash.h"

#include "tools/ctxsan/util/pool.h"
#include "tools/ctxsan/util/unicode.h"

#include <inttypes.h>

/* A line's hash is a polynomial over the UTF-16 units from its start on, without blanks. */
enum {
    HASHED_UNITS = 100,
    BASE = 37,
    END_OF_FILE = 0xFFFF
};

struct units {
    uint16_t *items;
    size_t count;
};

static struct units significant_units(const char *text) {
    struct units units = {0};
    while (*text) {
        uint32_t code = unicode_next(&text);
        if (code == '\r') {
            code = '\n';
            text += *text == '\n';
        }
        if (code > 0xFFFF) {
            ARRAY_ADD(units, (uint16_t)(0xD800 + ((code - 0x10000) >> 10)));
            code = 0xDC00 + (code & 0x3FF);
        }
        if (code != ' ' && code != '\t')
            ARRAY_ADD(units, (uint16_t)code);
    }
    ARRAY_ADD(units, END_OF_FILE);
    return units;
}

static uint64_t hash_from(const struct units *units, size_t start) {
    uint64_t hash = 0;
    for (size_t i = start; i < start + HASHED_UNITS; i++)
        hash = hash * BASE + (i < units->count ? units->items[i] : 0);
    return hash;
}

const char *sarif_line_hash(const char *text, int number) {
    struct units units = significant_units(text);
    ARRAY(uint64_t) hashes = {0};
    for (size_t i = 0; i < units.count && hashes.count < (size_t)number; i++)
        if (!i || units.items[i - 1] == '\n')
            ARRAY_ADD(hashes, hash_from(&units, i));
    const char *result = NULL;
    if (number > 0 && hashes.count == (size_t)number) {
        uint64_t hash = hashes.items[number - 1];
        size_t equal = 0;
        for (size_t i = 0; i < hashes.count; i++)
            equal += hashes.items[i] == hash;
        result = pool_format("%" PRIx64 ":%zu", hash, equal);
    }
    pool_free(hashes.items);
    pool_free(units.items);
    return result;
}
