/* uthash and utlist, set to use the model's memory and to survive the lack of it. */
#pragma once

#include "lib/common/memory.h"

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t seed, uint64_t value) {
    uint64_t product = (seed ^ value) * 0x9e3779b97f4a7c15ULL;
    return product ^ product >> 32;
}

/* Take its top bits. One round would send handles at some regular distances to a few slots. */
static inline uint64_t hash_handle(uintptr_t handle) {
    return hash_mix(0, hash_mix(0, handle));
}

static inline uint64_t hash_bytes(const void *data, size_t size) {
    uint64_t hash = size, word;
    const unsigned char *bytes = data;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_mix(hash, word);
    }
    if (!size)
        return hash;
    for (word = 0; size--;)
        word = word << 8 | bytes[size];
    return hash_mix(hash, word);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)(hash_bytes(key, size) >> 32))
#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) memory_get(size)
#define uthash_free(block, size) memory_put(block, size)

/* After HASH_ADD, or HASH_DELETE followed by HASH_FORGET: is the item in a table? */
#define HASH_HOLDS(handle, item) ((item)->handle.tbl != NULL)
#define HASH_FORGET(handle, item) ((item)->handle.tbl = NULL)

#include <uthash.h>
#include <utlist.h>
