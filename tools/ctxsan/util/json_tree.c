#include "tools/ctxsan/util/json_tree.h"

#include "tools/ctxsan/util/map.h"

#include <math.h>
#include <string.h>

/* As in cJSON, the first child's `prev` is the last child. */
static cJSON *append(cJSON **parent, const char *key, int type) {
    if (!*parent) {
        *parent = pool_alloc(sizeof **parent);
        (*parent)->type = key ? cJSON_Object : cJSON_Array;
    }
    cJSON *item = pool_alloc(sizeof *item), *first = (*parent)->child;
    *item =
        (cJSON){.type = type, .string = (char *)intern(key), .prev = first ? first->prev : item};
    if (first)
        first->prev = first->prev->next = item;
    else
        (*parent)->child = item;
    return item;
}

static void copy_into(cJSON **parent, const cJSON *item) {
    cJSON *copy = append(parent, item->string, item->type);
    copy->valuestring = (char *)intern(item->valuestring);
    copy->valuedouble = item->valuedouble;
    for (const cJSON *child = item->child; child; child = child->next)
        copy_into(&copy, child);
}

cJSON *tree_keep_others(const cJSON *object, const char *const *known) {
    cJSON *kept = NULL;
    for (const cJSON *item = cJSON_IsObject(object) ? object->child : NULL; item;
         item = item->next) {
        const char *const *name = known;
        while (*name && strcmp(*name, item->string) != 0)
            name++;
        if (!*name)
            copy_into(&kept, item);
    }
    return kept;
}

static cJSON *set(cJSON **parent, const char *key, int type) {
    cJSON *item = key ? (cJSON *)field(*parent, key) : NULL;
    if (!item)
        return append(parent, key, type);
    *item = (cJSON){.next = item->next, .prev = item->prev, .type = type, .string = item->string};
    return item;
}

void tree_text(cJSON **parent, const char *key, const char *text) {
    set(parent, key, text ? cJSON_String : cJSON_NULL)->valuestring = (char *)intern(text);
}

void tree_number(cJSON **parent, const char *key, int64_t number) {
    set(parent, key, number >= 0 ? cJSON_Number : cJSON_NULL)->valuedouble = (double)number;
}

void tree_flag(cJSON **parent, const char *key, bool flag) {
    set(parent, key, flag ? cJSON_True : cJSON_False);
}

cJSON *tree_open(cJSON **parent, const char *key, char bracket) {
    return set(parent, key, bracket == '{' ? cJSON_Object : cJSON_Array);
}

static void write_value(struct json *json, const cJSON *item) {
    if (cJSON_IsObject(item) || cJSON_IsArray(item)) {
        json_open_line(json, item->string, cJSON_IsObject(item) ? '{' : '[');
        json_tree_members(json, item);
        json_close(json, cJSON_IsObject(item) ? '}' : ']');
    } else if (cJSON_IsNumber(item) && isfinite(item->valuedouble)) {
        char number[32];
        snprintf(number, sizeof number, "%.16g", item->valuedouble);
        json_literal(json, item->string, number);
    } else if (cJSON_IsBool(item)) {
        json_flag(json, item->string, cJSON_IsTrue(item));
    } else {
        json_text(json, item->string, cJSON_GetStringValue(item));
    }
}

void json_tree_members(struct json *json, const cJSON *object) {
    for (const cJSON *item = object ? object->child : NULL; item; item = item->next)
        write_value(json, item);
}
