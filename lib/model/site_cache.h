/* One thread's cache of which context it binds where: what spares push, pop and set the lock.
 * An open-addressed table that only its thread touches. It grows with what one epoch uses. */
#pragma once

#include "lib/model/stack_entry.h"

struct site {
    uintptr_t place; /* the call, with its stack or the place of its caller; 0 in a free slot */
    uintptr_t handle;
    stack_entry bound;
    uint64_t epoch; /* when the entry held */
};

/* In a site's epoch: the entry is good, but the inline way must not take it. */
#define SITE_NOT_INLINE (1ULL << 63)

struct site_cache {
    struct site *slots;
    uint32_t mask, used;
};

/* The slot of this site, or the free one where it would go. */
static inline struct site *site_cache_slot(const struct site_cache *sites, uintptr_t place,
                                           uintptr_t handle) {
    for (size_t index = ((place + handle) * 0x9e3779b97f4a7c15ULL) >> 40;; index++) {
        struct site *site = &sites->slots[index & sites->mask];
        if (LIKELY(site->place == place && site->handle == handle) || !site->place)
            return site;
    }
}

/* These use the model's memory, and so need its lock. */
bool site_cache_init(struct site_cache *sites);
void site_cache_store(struct site_cache *sites, const struct site *site);
void site_cache_free(struct site_cache *sites);
