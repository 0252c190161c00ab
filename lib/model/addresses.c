/* A treap: ordered by address, and balanced by a hash of where each record lies. */
#include "lib/model/addresses.h"

struct resource *addresses_find(const struct model *model, uintptr_t start, uintptr_t end) {
    struct resource *node = model->resources.by_address;
    while (node && (node->start >= end || node->end <= start))
        node = node->start >= end ? node->lower : node->higher;
    return node;
}

static uint64_t rank(const struct resource *node) {
    return hash_handle((uintptr_t)node);
}

static struct resource **toward(struct resource *node, const struct resource *memory) {
    return memory->start < node->start ? &node->lower : &node->higher;
}

/* A slot that has overflowed stays suspect. */
static void count(_Atomic uint16_t *slot, int change) {
    uint16_t before = RELAXED_LOAD(*slot);
    if (before != UINT16_MAX)
        RELAXED_STORE(*slot, (uint16_t)(before + change));
}

static void count_in_filters(struct model *model, const struct resource *memory, int change) {
    struct resource_table *table = &model->resources;
    if (!memory->dead) {
        count(&table->live_addresses[live_address_slot(memory->handle)], change);
        return;
    }
    uintptr_t first = memory->start >> ADDRESS_GRAIN_BITS;
    uintptr_t last = (memory->end - 1) >> ADDRESS_GRAIN_BITS;
    for (uintptr_t grain = first; grain <= last && grain - first < ADDRESS_FILTER_SLOTS; grain++)
        count(&table->dead_addresses[grain % ADDRESS_FILTER_SLOTS], change);
    unsigned before = RELAXED_LOAD(model->dead_allocations);
    if (!before || memory->start < RELAXED_LOAD(table->dead_from))
        RELAXED_STORE(table->dead_from, memory->start);
    if (!before || memory->end > RELAXED_LOAD(table->dead_to))
        RELAXED_STORE(table->dead_to, memory->end);
    RELAXED_STORE(model->dead_allocations, before + (unsigned)change);
}

void addresses_add(struct model *model, struct resource *memory) {
    struct resource **link = &model->resources.by_address;
    while (*link && rank(*link) > rank(memory))
        link = toward(*link, memory);
    struct resource *rest = *link, **lower = &memory->lower, **higher = &memory->higher;
    *link = memory;
    while (rest) {
        struct resource ***side = rest->start < memory->start ? &lower : &higher;
        **side = rest;
        *side = toward(rest, memory);
        rest = **side;
    }
    *lower = *higher = NULL;
    count_in_filters(model, memory, +1);
}

void addresses_remove(struct model *model, struct resource *memory) {
    struct resource **link = &model->resources.by_address;
    while (*link != memory)
        link = toward(*link, memory);
    struct resource *lower = memory->lower, *higher = memory->higher;
    while (lower && higher) {
        struct resource **side = rank(lower) > rank(higher) ? &lower : &higher;
        *link = *side;
        link = toward(*side, memory);
        *side = *link;
    }
    *link = lower ? lower : higher;
    count_in_filters(model, memory, -1);
}
