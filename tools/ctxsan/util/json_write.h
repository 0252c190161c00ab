/* Writes JSON as it goes. A report can list a million things, too many for a tree in memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *file;
    bool in_html; /* no white space, and nothing that could end a script element */
    int depth;
    int one_line_from; /* the depth from which all stays on one line, or 0 */
    bool after_value;
};

/* Each takes the value's key, or NULL inside an array. Brackets are '{' and '[', '}' and ']'. */
void json_open(struct json *json, const char *key, char bracket);
void json_open_line(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_literal(struct json *json, const char *key, const char *literal);
void json_null(struct json *json, const char *key);
void json_flag(struct json *json, const char *key, bool flag);

/* NULL, a negative number and a handle of 0 are written as null. */
void json_text(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, int64_t number);
void json_handle(struct json *json, const char *key, uint64_t handle);
