#include "lib/model/word_map.h"

enum {
    LEAST_CAPACITY = 16
};

static size_t home_of(const struct word_map *map, uint64_t key) {
    return (hash_handle(key) >> 32) & (map->capacity - 1);
}

/* The key's slot, or the free one where it belongs. */
static inline struct word_entry *slot_of(const struct word_map *map, uint64_t key) {
    size_t index = home_of(map, key);
    while (map->entries[index].key && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static bool is_kept(const struct word_map *map, const struct word_entry *entry) {
    return !map->is_stale || !map->is_stale(entry);
}

static __attribute__((noinline)) bool rebuild(struct word_map *map) {
    struct word_map fresh = {.capacity = LEAST_CAPACITY, .is_stale = map->is_stale};
    FOR_EACH_WORD (map, entry)
        fresh.count += is_kept(map, entry);
    while (fresh.capacity < 4 * fresh.count)
        fresh.capacity *= 2;
    if (!(fresh.entries = memory_get(fresh.capacity * sizeof *fresh.entries)))
        return false;
    FOR_EACH_WORD (map, entry)
        if (is_kept(map, entry))
            *slot_of(&fresh, entry->key) = *entry;
    word_map_free(map);
    *map = fresh;
    return true;
}

struct word_entry *word_map_add(struct word_map *map, uint64_t key) {
    if (!key || (2 * map->count >= map->capacity && !rebuild(map)))
        return word_map_find(map, key);
    struct word_entry *entry = slot_of(map, key);
    if (!entry->key) {
        *entry = (struct word_entry){.key = key};
        map->count++;
    }
    return entry;
}

struct word_entry *word_map_find(const struct word_map *map, uint64_t key) {
    struct word_entry *entry = map->count ? slot_of(map, key) : NULL;
    return entry && entry->key ? entry : NULL;
}

/* Moves back each later entry that the gap would cut off from its home. */
void word_map_remove(struct word_map *map, struct word_entry *entry) {
    size_t mask = map->capacity - 1, gap = (size_t)(entry - map->entries);
    for (size_t next = (gap + 1) & mask; map->entries[next].key; next = (next + 1) & mask) {
        if (((next - home_of(map, map->entries[next].key)) & mask) >= ((next - gap) & mask)) {
            map->entries[gap] = map->entries[next];
            gap = next;
        }
    }
    map->entries[gap].key = 0;
    map->count--;
}

void word_map_free(struct word_map *map) {
    memory_put(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct word_map){.is_stale = map->is_stale};
}
