/* Look-up tables in the pool. Zeroed ones are empty. */
#pragma once

#include "tools/ctxsan/util/pool.h"

#include <stdint.h>

struct map {
    struct map_entry *entries;
};

/* Where the value for `key` is kept; it holds NULL when the key is new. The key is copied. */
void **map_slot(struct map *map, const void *key, size_t size);

/* One copy of each text, so that equal texts are equal pointers. NULL stays NULL. */
const char *intern(const char *text);

/* Records by their IDs. A log counts those upwards, so this is an array and not a hash table. */
struct id_entry {
    int64_t id;
    void *record;
};

struct id_table {
    struct id_entry *items;
    size_t count;
};

void id_table_add(struct id_table *table, int64_t id, void *record);
void *id_table_find(const struct id_table *table, int64_t id);

/* FNV-1a. Baselines store its results, so it must not change. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t hash_text(uint64_t hash, const char *text);
uint64_t hash_number(uint64_t hash, uint64_t number);
