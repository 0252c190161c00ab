/* Python strings, which hold one, two or four bytes a character, as UTF-8. */
#include "shim/unwind/python_internal.h"

enum {
    STATE_WIDTH = 7,
    STATE_COMPACT = 8, /* the characters follow the header */
    STATE_ASCII = 16,
    LONGEST_SEQUENCE = 4,
    REPLACEMENT_CHARACTER = 0xfffd
};

static unsigned string_state(const struct python_layout *layout, const char *string) {
    /* The bits follow "interned", which free-threaded builds widened to a byte in 3.14. */
    unsigned shift = layout->free_threaded && layout->minor >= 14 ? 8 : 2;
    return PYTHON_READ(uint32_t, string, layout, STRING_STATE) >> shift;
}

static const void *wide_characters(const struct python_layout *layout, const char *string,
                                   unsigned state) {
    /* The header grows by a cached UTF-8 form and its length, and until 3.12 a wchar_t length. */
    size_t extra = (layout->minor >= 12 ? 2 : 3) * sizeof(void *);
    const char *after_header = string + layout->offset[STRING_ASCII_DATA] + extra;
    return state & STATE_COMPACT ? after_header : *(const void *const *)after_header;
}

static uint32_t character_at(const void *characters, unsigned width, ptrdiff_t index) {
    if (width == 1)
        return ((const uint8_t *)characters)[index];
    if (width == 2)
        return ((const uint16_t *)characters)[index];
    return ((const uint32_t *)characters)[index];
}

static size_t encode(uint32_t character, unsigned char *out) {
    /* Python keeps each byte of a path that is not UTF-8 as U+DC00 plus the byte. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out = (unsigned char)character;
        return 1;
    }
    if (character >= 0xd800 && character <= 0xdfff)
        character = REPLACEMENT_CHARACTER;

    static const unsigned char lead[LONGEST_SEQUENCE + 1] = {[2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    size_t length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        out[i] = 0x80 | (character & 0x3f);
    out[0] = lead[length] | character;
    return length;
}

const char *python_text(const struct python_layout *layout, const char *string, char *buffer,
                        size_t size) {
    unsigned state = string_state(layout, string), width = state & STATE_WIDTH;
    ptrdiff_t length = PYTHON_READ(ptrdiff_t, string, layout, STRING_LENGTH);
    if ((state & STATE_COMPACT) && (state & STATE_ASCII)) {
        const char *ascii = string + layout->offset[STRING_ASCII_DATA];
        if ((size_t)length < size)
            return ascii;
        buffer[size - 1] = '\0';
        return memcpy(buffer, ascii, size - 1);
    }
    if (width != 1 && width != 2 && width != 4)
        return "?"; /* made through the wchar_t API of old releases, and not yet converted */

    const void *characters = wide_characters(layout, string, state);
    size_t used = 0;
    for (ptrdiff_t i = 0; i < length && used + LONGEST_SEQUENCE < size; i++)
        used += encode(character_at(characters, width, i), (unsigned char *)buffer + used);
    buffer[used] = '\0';
    return buffer;
}
