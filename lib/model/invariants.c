#include "lib/model/invariants.h"

#include "lib/model/contexts.h"
#include "lib/model/primary_refs.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"

#undef NDEBUG
#include <assert.h>

static size_t check_contexts(struct model *model) {
    unsigned ended = 0, idle = 0, buried;
    struct context *context;
    for (context = model->contexts.by_id; context; context = context->by_id.next) {
        ended += context_has_ended(context);
        idle += !context_has_ended(context) && !context->worked;
        assert(context->id && context->id <= MAX_CONTEXT_ID);
        assert(!context_has_ended(context) || (context->ended.call && !context->resources));
        assert(!context->held_back || (context->opener && !context->logged));
        if (!HASH_HOLDS(by_handle, context))
            continue;
        assert(context_by_handle(model, context->handle) == context);
        assert(!context_has_ended(context) || model_maybe_dead(model, context->handle));
    }
    DL_COUNT(model->contexts.dead, context, buried);
    assert(buried == ended && buried == model->contexts.dead_count && buried <= MAX_DEAD_CONTEXTS);
    unsigned alive;
    DL_COUNT(model->contexts.alive, context, alive);
    assert(alive + buried == HASH_CNT(by_id, model->contexts.by_id));
    assert(idle == RELAXED_LOAD(model->idle_contexts));
    return HASH_CNT(by_id, model->contexts.by_id);
}

static size_t check_taker(const struct taker *taker) {
    uint64_t count = 0, logged = 0;
    size_t records = 0;
    for (const struct reference *each = taker->references; each; each = each->next) {
        assert(each->count && each->logged_count <= each->count && each->key.taker == taker);
        assert(!each->thread || each->thread->contexts.serial == each->key.owner);
        count += each->count;
        logged += each->logged_count;
        records++;
    }
    assert(count && count == taker->count && logged == taker->logged_count);
    return records;
}

static size_t check_devices(struct model *model) {
    size_t records = 0;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++) {
        const struct device *device = &model->devices[ordinal];
        const struct context *primary = device->primary;
        for (const struct primary_holder *holder = device->holders; holder; holder = holder->next)
            for (const struct taker *taker = holder->takers; taker; taker = taker->next)
                records += check_taker(taker);
        assert(!primary || (primary->kind == CONTEXT_PRIMARY && primary->device == ordinal &&
                            context_by_id(model, primary->id) == primary));
    }
    assert(records == HASH_COUNT(model->contexts.references));
    return records;
}

static size_t check_resources(struct model *model) {
    unsigned dead = 0;
    for (struct resource *resource = model->resources.by_handle; resource;
         resource = resource->hh.next) {
        if (!resource->handle)
            continue;
        dead += resource->dead;
        assert(resource_find(model, resource->handle) == resource);
        assert(!resource->dead || model_maybe_dead(model, resource->handle));
    }
    assert(dead == model->resources.dead_count);
    return HASH_COUNT(model->resources.by_handle);
}

static size_t check_threads(struct model *model) {
    size_t count = 0;
    FOR_EACH_THREAD (model, thread) {
        assert(thread_depth(thread) <= (thread->live ? MAX_SLOTS : 0));
        assert(!RELAXED_LOAD(thread->slots[0].bound) && !RELAXED_LOAD(thread->slots[0].handle));
        count++;
    }
    return count;
}

size_t model_check_invariants(struct model *model) {
    assert(!model->options || model->log.size <= model->log.limit);
    return check_contexts(model) + check_devices(model) + check_resources(model) +
           check_threads(model);
}
