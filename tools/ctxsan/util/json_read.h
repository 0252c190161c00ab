/* Parsing with cJSON, and reading fields that may be absent or of another type. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* Stands for a number that could not be had. Fields read as numbers are never negative. */
enum {
    UNKNOWN = -1
};

enum {
    MAX_NESTING = 16
};

bool json_is_too_deep(const char *text, size_t length);
bool json_is_unclosed(const char *text, size_t length);

/* `text` has a NUL after its `length` bytes. Returns NULL unless it is one JSON object.
 * The result lasts until the next call. */
const cJSON *json_parse(const char *text, size_t length);

bool json_ran_out_of_memory(void); /* in the last json_parse */

/* Why the last json_parse, which was of `text`, returned NULL. In the pool. */
const char *json_problem(const char *text, size_t length);

const cJSON *field(const cJSON *object, const char *name);
const cJSON *field_items(const cJSON *object, const char *name); /* an array's first, or NULL */
bool field_flag(const cJSON *object, const char *name);
int64_t field_number(const cJSON *object, const char *name);
int field_int(const cJSON *object, const char *name);
uint64_t field_hex(const cJSON *object, const char *name); /* 0 when absent */

/* The first lasts as long as the parsed object; the others are interned. */
const char *field_peek(const cJSON *object, const char *name);
const char *field_text(const cJSON *object, const char *name);
const char *field_text_or(const cJSON *object, const char *name, const char *fallback);

int64_t item_number(const cJSON *item);
