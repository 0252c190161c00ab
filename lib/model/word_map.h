/* A hash table from a word to three words, in one array. Unlike uthash it allocates nothing for an
 * entry, which matters to calls that come by the million. A zeroed one is empty. */
#pragma once

#include "lib/common/hash.h"

#include <stdbool.h>

struct word_entry {
    uint64_t key; /* 0: the slot is free */
    union {
        uint64_t words[3];
        void *record;
    };
};

struct word_map {
    struct word_entry *entries;
    size_t capacity, count;
    /* May be NULL. Entries that are stale go when the table would otherwise grow. */
    bool (*is_stale)(const struct word_entry *entry);
};

/* An entry lasts until the next addition or removal. A new one is zeroed; NULL without memory. */
struct word_entry *word_map_add(struct word_map *map, uint64_t key);
struct word_entry *word_map_find(const struct word_map *map, uint64_t key);
void word_map_remove(struct word_map *map, struct word_entry *entry);
void word_map_free(struct word_map *map);

static inline void *word_map_record(const struct word_map *map, uint64_t key) {
    const struct word_entry *entry = word_map_find(map, key);
    return entry ? entry->record : NULL;
}

#define FOR_EACH_WORD(map, each)                                        \
    for (struct word_entry * (each) = (map)->entries;                   \
         (each) && (each) < (map)->entries + (map)->capacity; (each)++) \
        if ((each)->key)
