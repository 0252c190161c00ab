/* CPython's three encodings of the table from bytecode position to line. */
#include "shim/unwind/python_internal.h"

enum {
    NO_LINE = -1
};

struct table {
    const uint8_t *next, *end;
};

/* 3.9: pairs of (bytes to the next line's start, change of line). */
static int line_from_starts(struct table table, int line, ptrdiff_t position) {
    for (; table.end - table.next >= 2; table.next += 2) {
        position -= table.next[0];
        if (position < 0)
            break;
        line += (int8_t)table.next[1];
    }
    return line;
}

/* 3.10: pairs of (bytes in the range, change of line), where -128 marks a range with no line. */
static int line_from_ranges(struct table table, int line, ptrdiff_t position) {
    for (; table.end - table.next >= 2; table.next += 2) {
        bool has_line = (int8_t)table.next[1] != INT8_MIN;
        if (has_line)
            line += (int8_t)table.next[1];
        position -= table.next[0];
        if (position < 0)
            return has_line ? line : NO_LINE;
    }
    return NO_LINE;
}

/* Six bits a byte, lowest first, with 0x40 on all but the last; bit 0 of the whole is the sign. */
static int signed_varint(struct table table) {
    unsigned value = 0;
    for (unsigned shift = 0; table.next < table.end && shift < 32; shift += 6) {
        value |= (*table.next & 0x3fu) << shift;
        if (!(*table.next++ & 0x40))
            break;
    }
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* 3.11 on: an entry starts with the byte 1fffflll, its form and its length in code units less
 * one. No other byte has the top bit, so the columns that follow need no decoding. */
enum {
    FORM_ONE_LINE = 10,   /* and the next two: the line grows by 0, 1 or 2 */
    FORM_NO_COLUMNS = 13, /* and the next: a varint follows, with the change of line */
    FORM_LONG = 14,
    FORM_NO_LOCATION = 15
};

typedef uint8_t block __attribute__((vector_size(16)));

/* It must be under 256. */
static int sum(block bytes) {
    uint64_t halves[2];
    memcpy(halves, &bytes, sizeof halves);
    return (int)((halves[0] + halves[1]) * 0x0101010101010101 >> 56);
}

/* Passes all the entries that start in the next block, unless one of them holds the position or has
 * a varint of several bytes. Every new stack reads the tables of all of its callers again. */
static bool skip_block(struct table *table, int *line, ptrdiff_t *position) {
    block bytes, after;
    if (table->end - table->next <= (ptrdiff_t)sizeof bytes)
        return false;
    memcpy(&bytes, table->next, sizeof bytes);
    memcpy(&after, table->next + 1, sizeof after);
    block starts = (block)(bytes >= 0x80), form = (bytes >> 3) & 0xf & starts;
    block varint = after & (block)((form == FORM_NO_COLUMNS) | (form == FORM_LONG));
    ptrdiff_t length = (ptrdiff_t)sizeof(uint16_t) * sum(((bytes & 7) + 1) & starts);
    if (*position < length || sum(varint >> 6))
        return false;
    block steps =
        (form - FORM_ONE_LINE) & (block)((form > FORM_ONE_LINE) & (form < FORM_NO_COLUMNS));
    block backwards = (block)((varint & 1) == 1);
    *line += sum(steps + ((varint >> 1) & ~backwards)) - sum((varint >> 1) & backwards);
    *position -= length;
    table->next += sizeof bytes;
    return true;
}

static int line_from_locations(struct table table, int line, ptrdiff_t position) {
    while (table.next < table.end) {
        if (skip_block(&table, &line, &position))
            continue;
        for (size_t i = 0; i < sizeof(block) && table.next < table.end; i++) {
            uint8_t start = *table.next++;
            if (!(start & 0x80))
                continue;
            int form = (start >> 3) & 0xf;
            if (form == FORM_NO_COLUMNS || form == FORM_LONG)
                line += signed_varint(table);
            else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS)
                line += form - FORM_ONE_LINE;
            position -= (ptrdiff_t)sizeof(uint16_t) * ((start & 7) + 1);
            if (position < 0)
                return form == FORM_NO_LOCATION ? NO_LINE : line;
        }
    }
    return NO_LINE;
}

int python_line(const struct python_layout *layout, const char *code, ptrdiff_t position) {
    if (position < 0)
        return NO_LINE; /* the frame has not started to run */
    const char *bytes = PYTHON_READ(const char *, code, layout, CODE_LINE_TABLE);
    const uint8_t *data = (const uint8_t *)bytes + layout->offset[BYTES_DATA];
    struct table table = {data, data + PYTHON_READ(ptrdiff_t, bytes, layout, BYTES_SIZE)};
    int first = PYTHON_READ(int, code, layout, CODE_FIRST_LINE);

    if (layout->minor == 9)
        return line_from_starts(table, first, position);
    if (layout->minor == 10)
        return line_from_ranges(table, first, position);
    return line_from_locations(table, first, position);
}
