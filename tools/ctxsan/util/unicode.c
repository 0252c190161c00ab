#include "tools/ctxsan/util/unicode.h"

#include "tools/ctxsan/util/pool.h"

#include <string.h>

uint32_t unicode_next(const char **text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    uint32_t raw = RAW_BYTE_BASE + bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return raw;
    int length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    uint32_t character = bytes[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return raw;
        character = character << 6 | (bytes[i] & 0x3F);
    }
    if (character < least[length] || character > 0x10FFFF || (character & ~0x7FFU) == 0xD800)
        return raw;
    *text += length - 1;
    return character;
}

bool unicode_is_raw_byte(uint32_t character) {
    return character >= RAW_BYTE_BASE + 0x80 && character <= RAW_BYTE_BASE + 0xFF;
}

bool unicode_is_inert(uint32_t character) {
    if (character < 0xA0)
        return character >= ' ' && character < 0x7F;
    return !(character >= 0x2028 && character <= 0x202E) &&
           !(character >= 0x2066 && character <= 0x2069) && !unicode_is_raw_byte(character);
}

char *unicode_to_path(const char *text) {
    char *path = pool_alloc(strlen(text) + 1), *end = path;
    while (*text) {
        const char *start = text;
        uint32_t character = unicode_next(&text);
        if (unicode_is_raw_byte(character))
            *end++ = (char)(character - RAW_BYTE_BASE);
        else
            end = mempcpy(end, start, (size_t)(text - start));
    }
    return path;
}
