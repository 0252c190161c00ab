/* All text for people passes through here, and comes out inert: a control character, even a
 * newline, is spelt out. Only `style` gives colour, and only print_line ends a line. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_ERROR,
    STYLE_WARNING,
    STYLE_NOTE,
    STYLE_GOOD,
    STYLE_PLACE
};

enum colour {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER
};

struct printer {
    FILE *file;
    bool colour;
};

struct printer printer_for(FILE *file, enum colour colour);

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void print(const struct printer *out, enum style style, const char *format, ...) PRINTF_LIKE(3);
void print_line(const struct printer *out, enum style style, const char *format, ...)
    PRINTF_LIKE(3);
void print_newline(const struct printer *out);

/* Prints `text` and then spaces, up to `width` columns. */
void print_padded(const struct printer *out, enum style style, const char *text, int width);
int printed_width(const char *text);

/* One line on stderr, after "ctxsan: ". Returns false, for the caller to return. */
bool complain(const char *format, ...) PRINTF_LIKE(1);
