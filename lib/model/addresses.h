/* Allocations by address, live and dead. No two overlap: what the driver hands out again is taken
 * from its old record. So a pointer that is found in a dead one has not come back to life, as far
 * as any call has shown. */
#pragma once

#include "lib/model/model.h"

enum {
    ADDRESS_GRAIN_BITS = 21 /* the driver's own */
};

/* One of those that overlap [start, end), or NULL. */
struct resource *addresses_find(const struct model *model, uintptr_t start, uintptr_t end);

/* Its `start`, `end` and `dead` must not change between these two, and it must overlap no other. */
void addresses_add(struct model *model, struct resource *memory);
void addresses_remove(struct model *model, struct resource *memory);

static inline size_t live_address_slot(uintptr_t pointer) {
    return hash_handle(pointer) >> 48;
}

/* Lock-free. False if no live allocation on record begins here, as none of a pool does. */
static inline bool addresses_may_be_live(struct model *model, uintptr_t pointer) {
    return RELAXED_LOAD(model->resources.live_addresses[live_address_slot(pointer)]);
}

/* Lock-free. False if none of these bytes, at least one, lies in a dead allocation. */
static inline bool addresses_may_be_dead(struct model *model, uintptr_t start, size_t size) {
    struct resource_table *table = &model->resources;
    if (!RELAXED_LOAD(model->dead_allocations) || start >= RELAXED_LOAD(table->dead_to) ||
        start + size <= RELAXED_LOAD(table->dead_from))
        return false;
    uintptr_t grain = start >> ADDRESS_GRAIN_BITS;
    return grain != (start + size - 1) >> ADDRESS_GRAIN_BITS ||
           RELAXED_LOAD(table->dead_addresses[grain % ADDRESS_FILTER_SLOTS]);
}
