/* JSON values that last as long as the report: the fields of a record that the viewer passes on
 * without knowing them. util/json_read.h reads them. */
#pragma once

#include "tools/ctxsan/util/json_read.h"
#include "tools/ctxsan/util/json_write.h"

/* A copy of the members of `object` that the list `known`, which ends with NULL, does not name.
 * NULL if there is none. */
cJSON *tree_keep_others(const cJSON *object, const char *const *known);

/* Each sets a member of `*parent`, which may be NULL at first, in place of any of that name. With
 * a NULL key it adds an element to an array. A NULL text and a negative number become null. */
void tree_text(cJSON **parent, const char *key, const char *text);
void tree_number(cJSON **parent, const char *key, int64_t number);
void tree_flag(cJSON **parent, const char *key, bool flag);
cJSON *tree_open(cJSON **parent, const char *key, char bracket); /* '{' or '[' */

/* Writes the members of `object`, which may be NULL, into the object that `json` has open. */
void json_tree_members(struct json *json, const cJSON *object);
