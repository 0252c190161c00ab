#include "lib/model/used_labels.h"

#include "lib/log/labels.h"
#include "lib/model/holdings.h"
#include "lib/model/launches.h"
#include "lib/model/primary_refs.h"
#include "lib/model/shadow_stack.h"

static void keep_thread(const struct thread *thread) {
    label_keep(RELAXED_LOAD(thread->label));
    label_keep(thread->orphaned_by.label);
    for (unsigned depth = thread_depth(thread); depth; depth--) {
        label_keep(RELAXED_LOAD(thread->slots[depth].label));
        label_keep(RELAXED_LOAD(thread->slots[depth].pushed_label));
    }
}

static void keep_device(const struct device *device) {
    label_keep(device->last_release.label);
    label_keep(device->last_reset.label);
    label_keep(device->ending.label);
    label_keep(device->theft.label);
    label_keep(device->flags.set.label);
    label_keep(device->flags.ended.label);
    for (const struct primary_holder *each = device->holders; each; each = each->next)
        label_keep(each->settled.taken.label);
}

static void keep_references(const struct context_table *table) {
    for (const struct reference *each = table->references; each; each = each->hh.next)
        label_keep(each->taken.label);
    for (const struct taker *each = table->takers; each; each = each->hh.next)
        for (unsigned i = 0; i < each->doubt.rival_count; i++)
            label_keep(each->doubt.rivals[i].taken.label);
}

static void keep_setup(const struct context_table *table) {
    for (unsigned i = 0; table->choices && i < table->choices->count; i++)
        label_keep(table->choices->items[i].event.label);
    for (unsigned i = 0; table->splits && i < SPLIT_RING_SIZE; i++) {
        label_keep(table->splits->groups.items[i].split.event.label);
        label_keep(table->splits->descriptions.items[i].split.event.label);
    }
}

void model_keep_labels(struct model *model) {
    label_keep(model->init.label);
    label_keep(model->fork.label);
    label_keep(model->failures.event.label);
    FOR_EACH_THREAD (model, thread)
        if (thread->live)
            keep_thread(thread);
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        keep_device(&model->devices[ordinal]);
    for (const struct context *each = model->contexts.by_id; each; each = each->by_id.next) {
        label_keep(each->created.label);
        label_keep(each->ended.label);
        label_keep(each->split.event.label);
    }
    launches_keep_labels(model);
    holdings_keep_labels(model);
    keep_references(&model->contexts);
    keep_setup(&model->contexts);
    for (const struct resource *each = model->resources.by_handle; each; each = each->hh.next)
        label_keep(each->made.label);
}
