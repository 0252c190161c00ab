#include "lib/sites.h"

enum {
    FIRST_SLOTS = 64,
    MOST_SLOTS = 4096
};

static bool allocate(struct sites *sites, uint32_t slots) {
    *sites = (struct sites){.slots = memory_get(slots * sizeof *sites->slots), .mask = slots - 1};
    return sites->slots;
}

bool sites_init(struct sites *sites) {
    return allocate(sites, FIRST_SLOTS);
}

void sites_free(struct sites *sites) {
    memory_put(sites->slots, (sites->mask + 1) * sizeof *sites->slots);
    sites->slots = NULL;
}

static void insert(struct sites *sites, const struct site *site) {
    struct site *slot = sites_slot(sites, site->place, site->handle);
    sites->used += !slot->place;
    *slot = *site;
}

/* Grows while it may, and then starts afresh. */
static void make_room(struct sites *sites) {
    uint32_t slots = sites->mask + 1;
    if (sites->used < (slots < MOST_SLOTS ? slots / 4 : slots / 2))
        return;
    struct sites larger;
    if (slots == MOST_SLOTS || !allocate(&larger, slots * 2)) {
        memset(sites->slots, 0, slots * sizeof *sites->slots);
        sites->used = 0;
        return;
    }
    for (uint32_t i = 0; i < slots; i++)
        if (sites->slots[i].place)
            insert(&larger, &sites->slots[i]);
    sites_free(sites);
    *sites = larger;
}

void sites_store(struct sites *sites, const struct site *site) {
    if (!sites_slot(sites, site->place, site->handle)->place)
        make_room(sites);
    insert(sites, site);
}
