#include "tools/ctxsan/util/map.h"

#include <string.h>

#define uthash_malloc(size) pool_resize(NULL, size)
#define uthash_free(block, size) pool_free(block)
#include <uthash.h>

struct map_entry {
    UT_hash_handle hh;
    void *value;
    char key[];
};

static struct map texts;

static struct map_entry *map_entry(struct map *map, const void *key, size_t size) {
    struct map_entry *entry;
    HASH_FIND(hh, map->entries, key, size, entry);
    if (!entry) {
        entry = pool_alloc(sizeof *entry + size + 1);
        memcpy(entry->key, key, size);
        HASH_ADD_KEYPTR(hh, map->entries, entry->key, size, entry);
    }
    return entry;
}

void **map_slot(struct map *map, const void *key, size_t size) {
    return &map_entry(map, key, size)->value;
}

static void map_forget(void *map) {
    *(struct map *)map = (struct map){0};
}

const char *intern(const char *text) {
    if (!text)
        return NULL;
    if (!texts.entries)
        pool_on_release(map_forget, &texts);
    return map_entry(&texts, text, strlen(text))->key;
}

/* The index of the first entry whose ID is not below `id`. */
static size_t id_table_position(const struct id_table *table, int64_t id) {
    size_t low = 0, high = table->count;
    if (id >= 1 && (size_t)id <= high && table->items[id - 1].id == id)
        return (size_t)id - 1;
    if (high && table->items[high - 1].id < id)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void id_table_add(struct id_table *table, int64_t id, void *record) {
    size_t at = id_table_position(table, id);
    table->items = array_make_room(table->items, table->count, sizeof *table->items);
    memmove(table->items + at + 1, table->items + at, (table->count++ - at) * sizeof *table->items);
    table->items[at] = (struct id_entry){id, record};
}

void *id_table_find(const struct id_table *table, int64_t id) {
    size_t at = id_table_position(table, id);
    return at < table->count && table->items[at].id == id ? table->items[at].record : NULL;
}

static uint64_t hash_byte(uint64_t hash, unsigned char byte) {
    return (hash ^ byte) * UINT64_C(0x100000001b3);
}

uint64_t hash_text(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = hash_byte(hash, (unsigned char)*text);
    return hash_byte(hash, 0);
}

uint64_t hash_number(uint64_t hash, uint64_t number) {
    for (int shift = 0; shift < 64; shift += 8)
        hash = hash_byte(hash, (unsigned char)(number >> shift));
    return hash;
}
