/* Text built in a fixed buffer. What does not fit is dropped, and `full` says so. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

struct text {
    char *data; /* always NUL-terminated */
    size_t length, capacity;
    bool full;
};

struct text text_in(char *buffer, size_t capacity);
void text_add(struct text *text, const char *string);
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(struct text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* A quoted JSON string, or null. A byte that is not UTF-8 becomes U+EF00 plus the byte. */
void text_add_json(struct text *text, const char *string);

/* Program text for a terminal: controls and bytes that are not UTF-8 are shown as \xNN. */
void text_add_printable(struct text *text, const char *string);
