/* One thread's cache of its call sites: what spares a hot call the unwinding and the lock.
 * An open-addressed table that only its thread touches. */
#pragma once

#include "lib/model/stack_entry.h"

struct site {
    uintptr_t place; /* the call, its return address and the stack position; 0 in a free slot */
    uintptr_t handle;
    stack_entry bound;
    uint64_t epoch; /* a bind: when the entry's context held. Any other call: times unwound */
};

struct site_cache {
    struct site *slots;
    uint32_t mask, used;
};

/* The slot of this site, or the free one where it would go. */
static inline struct site *site_cache_slot(const struct site_cache *sites, uintptr_t place,
                                           uintptr_t handle) {
    for (size_t index = ((place + handle) * 0x9e3779b97f4a7c15ULL) >> 48;; index++) {
        struct site *site = &sites->slots[index & sites->mask];
        if (__builtin_expect(site->place == place && site->handle == handle, 1) || !site->place)
            return site;
    }
}

/* These use the model's memory, and so need its lock. */
bool site_cache_init(struct site_cache *sites);
void site_cache_store(struct site_cache *sites, const struct site *site);
void site_cache_free(struct site_cache *sites);
