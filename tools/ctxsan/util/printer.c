#include "tools/ctxsan/util/printer.h"

#include "tools/ctxsan/util/progress.h"
#include "tools/ctxsan/util/unicode.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

static const char *const style_codes[] = {
    [STYLE_BOLD] = "1",    [STYLE_DIM] = "2",     [STYLE_ERROR] = "1;31", [STYLE_WARNING] = "1;33",
    [STYLE_NOTE] = "1;36", [STYLE_GOOD] = "1;32", [STYLE_PLACE] = "36",
};

struct printer printer_for(FILE *file, enum colour colour) {
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool wanted = isatty(fileno(file)) && !(no_colour && *no_colour) &&
                  !(terminal && !strcmp(terminal, "dumb"));
    return (struct printer){file, colour == COLOUR_AUTO ? wanted : colour == COLOUR_ALWAYS};
}

enum {
    SPELLING_SIZE = 16
};

static int spell_out(uint32_t character, char spelling[SPELLING_SIZE]) {
    if (character < 0x80 || unicode_is_raw_byte(character))
        return snprintf(spelling, SPELLING_SIZE, "\\x%02x", character & 0xFF);
    return snprintf(spelling, SPELLING_SIZE, "\\u%04x", character);
}

static void write_inert(FILE *file, const char *text) {
    char spelling[SPELLING_SIZE];
    while (*text) {
        const char *start = text;
        uint32_t character = unicode_next(&text);
        if (unicode_is_inert(character))
            fwrite_unlocked(start, 1, (size_t)(text - start), file);
        else
            fwrite_unlocked(spelling, 1, (size_t)spell_out(character, spelling), file);
    }
}

int printed_width(const char *text) {
    char spelling[SPELLING_SIZE];
    int width = 0;
    while (*text) {
        uint32_t character = unicode_next(&text);
        int columns = unicode_is_inert(character) ? wcwidth((wchar_t)character)
                                                  : spell_out(character, spelling);
        width += columns < 0 ? 1 : columns;
    }
    return width;
}

static void vprint(const struct printer *out, enum style style, const char *format,
                   va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return;
    bool styled = out->colour && style != STYLE_PLAIN;
    if (styled)
        fprintf(out->file, "\033[%sm", style_codes[style]);
    write_inert(out->file, text);
    if (styled)
        fputs("\033[0m", out->file);
    free(text);
}

void print(const struct printer *out, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint(out, style, format, arguments);
    va_end(arguments);
}

void print_line(const struct printer *out, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint(out, style, format, arguments);
    va_end(arguments);
    print_newline(out);
}

void print_newline(const struct printer *out) {
    putc('\n', out->file);
}

void print_padded(const struct printer *out, enum style style, const char *text, int width) {
    int padding = width - printed_width(text);
    print(out, style, "%s", text);
    fprintf(out->file, "%*s", padding > 0 ? padding : 0, "");
}

bool complain(const char *format, ...) {
    const struct printer out = {stderr, false};
    progress_clear();
    fputs("ctxsan: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vprint(&out, STYLE_PLAIN, format, arguments);
    va_end(arguments);
    print_newline(&out);
    fflush(stderr);
    return false;
}
