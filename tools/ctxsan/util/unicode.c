#include "tools/ctxsan/util/unicode.h"

#include "lib/common/utf8.h"
#include "tools/ctxsan/util/pool.h"

#include <string.h>

uint32_t unicode_next(const char **text) {
    uint32_t character;
    size_t length = utf8_decode(*text, &character);
    if (!length)
        return RAW_BYTE_BASE + (unsigned char)*(*text)++;
    *text += length;
    return character;
}

bool unicode_is_raw_byte(uint32_t character) {
    return character >= RAW_BYTE_BASE + 0x80 && character <= RAW_BYTE_BASE + 0xFF;
}

bool unicode_is_inert(uint32_t character) {
    return utf8_is_printable(character) && !unicode_is_raw_byte(character);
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
