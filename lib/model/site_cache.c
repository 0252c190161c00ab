#include "lib/model/site_cache.h"

enum {
    FIRST_SLOTS = 64,
    MOST_SLOTS = 1 << 22
};

static bool allocate(struct site_cache *sites, uint32_t slots) {
    *sites =
        (struct site_cache){.slots = memory_get(slots * sizeof *sites->slots), .mask = slots - 1};
    return sites->slots;
}

bool site_cache_init(struct site_cache *sites) {
    return allocate(sites, FIRST_SLOTS);
}

void site_cache_free(struct site_cache *sites) {
    memory_put(sites->slots, (sites->mask + 1) * sizeof *sites->slots);
    sites->slots = NULL;
}

static void insert(struct site_cache *sites, const struct site *site) {
    struct site *slot = site_cache_slot(sites, site->place, site->handle);
    sites->used += !slot->place;
    *slot = *site;
}

static bool holds(const struct site *site, uint64_t epoch) {
    return site->place && (site->epoch & ~SITE_NOT_INLINE) >= epoch;
}

/* Keeps what still holds, in a table that it fills an eighth of at most. */
static void make_room(struct site_cache *sites, uint64_t epoch) {
    uint32_t slots = sites->mask + 1, kept = 0, needed = FIRST_SLOTS;
    if (sites->used < slots / 4)
        return;
    for (uint32_t i = 0; i < slots; i++)
        kept += holds(&sites->slots[i], epoch);
    while (needed < 8 * kept)
        needed *= 2;
    struct site_cache fresh;
    if (needed > MOST_SLOTS || !allocate(&fresh, needed)) {
        memset(sites->slots, 0, slots * sizeof *sites->slots);
        sites->used = 0;
        return;
    }
    for (uint32_t i = 0; i < slots; i++)
        if (holds(&sites->slots[i], epoch))
            insert(&fresh, &sites->slots[i]);
    site_cache_free(sites);
    *sites = fresh;
}

void site_cache_store(struct site_cache *sites, const struct site *site) {
    if (!site_cache_slot(sites, site->place, site->handle)->place)
        make_room(sites, site->epoch & ~SITE_NOT_INLINE);
    insert(sites, site);
}
