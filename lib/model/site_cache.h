/* One thread's cache of its call sites: what spares a hot call the unwinding and the lock.
 * An open-addressed table that only its thread touches. */
#pragma once

#include "lib/binding.h"

struct site {
    uintptr_t place; /* the call, its return address and the stack position; 0 in a free slot */
    uintptr_t handle;
    binding word;
    uint64_t epoch; /* a bind: when the word's context held. Any other call: times unwound */
};

struct sites {
    struct site *slots;
    uint32_t mask, used;
};

/* The slot of this site, or the free one where it would go. */
static inline struct site *sites_slot(const struct sites *sites, uintptr_t place,
                                      uintptr_t handle) {
    for (size_t index = ((place + handle) * 0x9e3779b97f4a7c15ULL) >> 48;; index++) {
        struct site *site = &sites->slots[index & sites->mask];
        if (__builtin_expect(site->place == place && site->handle == handle, 1) || !site->place)
            return site;
    }
}

/* These use the model's memory, and so need its lock. */
bool sites_init(struct sites *sites);
void sites_store(struct sites *sites, const struct site *site);
void sites_free(struct sites *sites);
