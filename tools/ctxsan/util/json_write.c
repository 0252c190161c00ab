#include "tools/ctxsan/util/json_write.h"

#include "tools/ctxsan/util/unicode.h"

#include <inttypes.h>

static void write_string(const struct json *json, const char *text) {
    FILE *file = json->file;
    putc_unlocked('"', file);
    while (*text) {
        if (*text >= ' ' && *text <= '~' && !(*text == '<' && json->in_html)) {
            if (*text == '"' || *text == '\\')
                putc_unlocked('\\', file);
            putc_unlocked(*text++, file);
            continue;
        }
        const char *start = text;
        uint32_t character = unicode_next(&text);
        if (character == '\n')
            fputs_unlocked("\\n", file);
        else if (character != '<' && unicode_is_inert(character))
            fwrite_unlocked(start, 1, (size_t)(text - start), file);
        else
            fprintf(file, "\\u%04x", character);
    }
    putc_unlocked('"', file);
}

static void break_line(const struct json *json) {
    putc_unlocked('\n', json->file);
    for (int i = 0; i < 2 * json->depth; i++)
        putc_unlocked(' ', json->file);
}

static void begin_value(struct json *json, const char *key) {
    if (json->after_value)
        putc_unlocked(',', json->file);
    if (!json->in_html && !json->one_line_from && json->depth)
        break_line(json);
    else if (!json->in_html && json->after_value)
        putc_unlocked(' ', json->file);
    if (key) {
        write_string(json, key);
        fputs_unlocked(json->in_html ? ":" : ": ", json->file);
    }
    json->after_value = true;
}

void json_open(struct json *json, const char *key, char bracket) {
    begin_value(json, key);
    putc_unlocked(bracket, json->file);
    json->depth++;
    json->after_value = false;
}

void json_open_line(struct json *json, const char *key, char bracket) {
    json_open(json, key, bracket);
    if (!json->one_line_from)
        json->one_line_from = json->depth;
}

void json_close(struct json *json, char bracket) {
    json->depth--;
    if (!json->in_html && !json->one_line_from && json->after_value)
        break_line(json);
    if (json->one_line_from > json->depth)
        json->one_line_from = 0;
    putc_unlocked(bracket, json->file);
    if (!json->depth)
        putc_unlocked('\n', json->file);
    json->after_value = true;
}

void json_literal(struct json *json, const char *key, const char *literal) {
    begin_value(json, key);
    fputs_unlocked(literal, json->file);
}

void json_null(struct json *json, const char *key) {
    json_literal(json, key, "null");
}

void json_flag(struct json *json, const char *key, bool flag) {
    json_literal(json, key, flag ? "true" : "false");
}

void json_text(struct json *json, const char *key, const char *text) {
    json_literal(json, key, text ? "" : "null");
    if (text)
        write_string(json, text);
}

void json_number(struct json *json, const char *key, int64_t number) {
    json_literal(json, key, number >= 0 ? "" : "null");
    if (number >= 0)
        fprintf(json->file, "%" PRId64, number);
}

void json_handle(struct json *json, const char *key, uint64_t handle) {
    json_literal(json, key, handle ? "" : "null");
    if (handle)
        fprintf(json->file, "\"0x%" PRIx64 "\"", handle);
}
