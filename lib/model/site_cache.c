#include "lib/model/site_cache.h"

enum {
    FIRST_SLOTS = 64,
    MOST_SLOTS = 4096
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

/* Grows while it may, and then starts afresh. */
static void make_room(struct site_cache *sites) {
    uint32_t slots = sites->mask + 1;
    if (sites->used < (slots < MOST_SLOTS ? slots / 4 : slots / 2))
        return;
    struct site_cache larger;
    if (slots == MOST_SLOTS || !allocate(&larger, slots * 2)) {
        memset(sites->slots, 0, slots * sizeof *sites->slots);
        sites->used = 0;
        return;
    }
    for (uint32_t i = 0; i < slots; i++)
        if (sites->slots[i].place)
            insert(&larger, &sites->slots[i]);
    site_cache_free(sites);
    *sites = larger;
}

void site_cache_store(struct site_cache *sites, const struct site *site) {
    if (!site_cache_slot(sites, site->place, site->handle)->place)
        make_room(sites);
    insert(sites, site);
}
