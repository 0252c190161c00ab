#include "tools/ctxsan/util/json_read.h"

#include "tools/ctxsan/util/map.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* cJSON makes two or three allocations a field. Serving them from one buffer, which the next
 * parse reuses, halves the time of a report. What does not fit gets a block of its own. */
static _Alignas(8) char scratch[256 << 10];
static size_t scratch_used;
static void **overflow;
static bool starved;

static void *scratch_alloc(size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (size <= sizeof scratch - scratch_used) {
        scratch_used += size;
        return scratch + scratch_used - size;
    }
    void **block = malloc(sizeof *block + size);
    starved |= !block;
    if (!block)
        return NULL;
    *block = overflow;
    overflow = block;
    return block + 1;
}

static void scratch_keep(void *block) {
    (void)block;
}

static void scratch_reset(void) {
    scratch_used = 0;
    starved = false;
    for (void **next; overflow; overflow = next) {
        next = *overflow;
        free(overflow);
    }
}

/* The depth at the end of `text`, or where it first passes the limit. */
static long scan_depth(const char *text, size_t length) {
    long depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < length && depth <= MAX_NESTING; i++) {
        if (text[i] == '"')
            quoted = !quoted;
        else if (quoted)
            i += text[i] == '\\';
        else if (text[i] == '}' || text[i] == ']')
            depth--;
        else if (text[i] == '{' || text[i] == '[')
            depth++;
    }
    return depth;
}

bool json_is_too_deep(const char *text, size_t length) {
    /* Most records have no inner object or array, which is quick to see. */
    return length && (memchr(text + 1, '{', length - 1) || memchr(text, '[', length)) &&
           scan_depth(text, length) > MAX_NESTING;
}

bool json_is_unclosed(const char *text, size_t length) {
    return *text == '{' && scan_depth(text, length) > 0;
}

const cJSON *json_parse(const char *text, size_t length) {
    scratch_reset();
    cJSON_InitHooks(&(cJSON_Hooks){scratch_alloc, scratch_keep});
    if (memchr(text, '\0', length))
        return NULL;
    const cJSON *object = cJSON_ParseWithLengthOpts(text, length + 1, NULL, true);
    if (starved) {
        scratch_reset(); /* the complaint needs memory too */
        starved = true;
    }
    return cJSON_IsObject(object) ? object : NULL;
}

bool json_ran_out_of_memory(void) {
    return starved;
}

const char *json_problem(const char *text, size_t length) {
    if (!length)
        return "it is empty";
    if (memchr(text, '\0', length))
        return "it holds NUL bytes; save it as UTF-8, not UTF-16";
    const char *error = cJSON_GetErrorPtr();
    if (!error)
        return "it is not a JSON object";
    size_t line = 1;
    for (; text < error; text++)
        line += *text == '\n';
    return pool_format("line %zu is not valid JSON", line);
}

const cJSON *field(const cJSON *object, const char *name) {
    for (const cJSON *item = object ? object->child : NULL; item; item = item->next)
        if (item->string && item->string[0] == name[0] && !strcmp(item->string, name))
            return item;
    return NULL;
}

const cJSON *field_items(const cJSON *object, const char *name) {
    const cJSON *array = field(object, name);
    return array ? array->child : NULL;
}

bool field_flag(const cJSON *object, const char *name) {
    return cJSON_IsTrue(field(object, name));
}

/* Beyond 2^53 a double is no longer exact; the limit also keeps sums from overflowing. */
int64_t item_number(const cJSON *item) {
    if (!cJSON_IsNumber(item) || !(item->valuedouble >= 0 && item->valuedouble <= 0x1p53))
        return UNKNOWN;
    return (int64_t)item->valuedouble;
}

int64_t field_number(const cJSON *object, const char *name) {
    return item_number(field(object, name));
}

int field_int(const cJSON *object, const char *name) {
    int64_t number = field_number(object, name);
    return number <= INT_MAX ? (int)number : UNKNOWN;
}

uint64_t field_hex(const cJSON *object, const char *name) {
    const char *text = field_peek(object, name);
    return text ? strtoull(text, NULL, 16) : 0;
}

const char *field_peek(const cJSON *object, const char *name) {
    return cJSON_GetStringValue(field(object, name));
}

const char *field_text(const cJSON *object, const char *name) {
    return intern(field_peek(object, name));
}

const char *field_text_or(const cJSON *object, const char *name, const char *fallback) {
    const char *text = field_peek(object, name);
    return intern(text ? text : fallback);
}
