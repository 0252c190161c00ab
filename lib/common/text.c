#include "lib/common/text.h"

#include "lib/common/utf8.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct text text_in(char *buffer, size_t capacity) {
    buffer[0] = '\0';
    return (struct text){.data = buffer, .capacity = capacity};
}

static void add_bytes(struct text *text, const char *bytes, size_t count) {
    if (count >= text->capacity - text->length) {
        text->full = true;
        return;
    }
    memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string) {
    add_bytes(text, string, strlen(string));
}

void text_vformat(struct text *text, const char *format, va_list arguments) {
    size_t room = text->capacity - text->length;
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): every caller has started it
    int count = vsnprintf(text->data + text->length, room, format, arguments);
    if (count >= 0 && (size_t)count < room) {
        text->length += (size_t)count;
    } else {
        text->length += strlen(text->data + text->length);
        text->full = true;
    }
}

void text_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_add_json(struct text *text, const char *string) {
    if (!string) {
        text_add(text, "null");
        return;
    }
    text_add(text, "\"");
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (!length)
            text_format(text, "\\uef%02x", (unsigned char)*string);
        else if (code == '"' || code == '\\')
            text_format(text, "\\%c", (int)code);
        else if (code < 0x20 || code == 0x7f)
            text_format(text, "\\u%04x", code);
        else
            add_bytes(text, string, length);
        string += length ? length : 1;
    }
    text_add(text, "\"");
}

void text_add_printable(struct text *text, const char *string) {
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (length && utf8_is_printable(code)) {
            add_bytes(text, string, length);
            string += length;
        } else {
            text_format(text, "\\x%02x", (unsigned char)*string++);
        }
    }
}
