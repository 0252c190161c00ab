#include "lib/track/splits.h"

static void add(struct split_ring *ring, struct sm_group group, const struct split *split) {
    ring->items[ring->added++ % SPLIT_RING_SIZE] = (struct origin_of_sms){group, *split};
}

/* The newest with these bytes at this address, or else anywhere. */
static struct split find(const struct split_ring *ring, struct sm_group group, bool anywhere) {
    const struct split *copied = NULL;
    for (uint64_t age = 1; age <= SPLIT_RING_SIZE && age <= ring->added; age++) {
        const struct origin_of_sms *item = &ring->items[(ring->added - age) % SPLIT_RING_SIZE];
        if (item->group.hash != group.hash)
            continue;
        if (item->group.address == group.address)
            return item->split;
        copied = copied ? copied : &item->split;
    }
    return copied && anywhere ? *copied : (struct split){0};
}

struct split splits_begin(struct model *model, uint64_t input, const struct event *event) {
    struct context_table *table = &model->contexts;
    if (!table->splits && !(table->splits = memory_get(sizeof *table->splits)))
        return (struct split){0};
    return (struct split){.id = ++table->splits->last_id, .input = input, .event = *event};
}

void splits_add_group(struct model *model, const struct split *split, struct sm_group group) {
    if (split->id)
        add(&model->contexts.splits->groups, group, split);
}

void splits_describe(struct model *model, uintptr_t description, struct sm_group group) {
    struct splits *splits = model->contexts.splits;
    if (!splits)
        return;
    struct split split = find(&splits->groups, group, true);
    add(&splits->descriptions, (struct sm_group){.address = description}, &split);
}

struct split splits_find_description(const struct model *model, uintptr_t description) {
    const struct splits *splits = model->contexts.splits;
    return splits ? find(&splits->descriptions, (struct sm_group){.address = description}, false)
                  : (struct split){0};
}
