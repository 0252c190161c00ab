#include "lib/model/primary_refs.h"

#include "lib/model/reference_log.h"
#include "lib/model/release_match.h"

enum {
    LOGGED_IN_FULL = 64
};

static struct primary_holder *find_holder(const struct device *device,
                                          const struct library *library) {
    struct primary_holder *holder;
    LL_SEARCH_SCALAR(device->holders, holder, settled.holder, library);
    return holder;
}

static struct primary_holder *holder_for(struct device *device, const struct library *library) {
    struct primary_holder *holder = find_holder(device, library);
    if (holder || !(holder = memory_get(sizeof *holder)))
        return holder;
    holder->settled.holder = library;
    LL_PREPEND(device->holders, holder);
    return holder;
}

static struct taker *taker_for(struct model *model, int ordinal, const struct event *event) {
    uint64_t key = (uint64_t)ordinal << 32 | event->stack;
    struct taker *taker;
    HASH_FIND(hh, model->contexts.takers, &key, sizeof key, taker);
    if (taker)
        return taker;
    struct primary_holder *holder =
        holder_for(&model->devices[ordinal], primary_refs_holder(model, event));
    if (!holder || !(taker = memory_get(sizeof *taker)))
        return NULL;
    *taker = (struct taker){.key = key, .holder = holder, .device = ordinal, .stack = event->stack};
    HASH_ADD(hh, model->contexts.takers, key, sizeof key, taker);
    if (HASH_HOLDS(hh, taker))
        return taker;
    memory_put(taker, sizeof *taker);
    return NULL;
}

static struct reference *reference_for(struct model *model, struct taker *taker, uint64_t owner,
                                       const struct event *taken) {
    struct reference *reference = reference_find(model, taker, owner);
    if (reference || !(reference = memory_get(sizeof *reference)))
        return reference;
    *reference = (struct reference){.key = {taker, owner},
                                    .id = ++model->contexts.last_reference_id,
                                    .holder = taker->holder->settled.holder,
                                    .taken = *taken};
    HASH_ADD(hh, model->contexts.references, key, sizeof reference->key, reference);
    if (!HASH_HOLDS(hh, reference)) {
        memory_put(reference, sizeof *reference);
        return NULL;
    }
    DL_PREPEND(taker->references, reference);
    return reference;
}

static void leave_thread(struct reference *reference) {
    if (reference->thread)
        DL_DELETE2(reference->thread->contexts.references, reference, prev_of_thread,
                   next_of_thread);
    reference->thread = NULL;
}

/* Its count has gone elsewhere, or been given back. */
static void remove_reference(struct model *model, struct reference *reference) {
    struct taker *taker = reference->key.taker;
    leave_thread(reference);
    taker->logged_count -= reference->logged_count;
    DL_DELETE(taker->references, reference);
    HASH_DELETE(hh, model->contexts.references, reference);
    memory_put(reference, sizeof *reference);
    if (taker->references)
        return;
    taker->count = taker->doubt.of_others = taker->doubt.rival_count = 0;
    DL_DELETE(taker->holder->takers, taker);
}

static void catch_up(struct model *model, struct taker *taker) {
    struct reference *reference;
    DL_FOREACH (taker->references, reference)
        reference_log_retain(model, reference, &reference->taken);
}

void primary_refs_catch_up(struct model *model) {
    for (struct taker *taker = model->contexts.takers; taker; taker = taker->hh.next)
        catch_up(model, taker);
}

void primary_refs_take(struct model *model, struct thread *thread, int ordinal,
                       const struct event *event) {
    struct taker *taker = taker_for(model, ordinal, event);
    struct reference *reference =
        taker ? reference_for(model, taker, thread->contexts.serial, event) : NULL;
    if (!reference) {
        model_out_of_memory(model);
        return;
    }
    if (!reference->count++) {
        reference->thread = thread;
        DL_PREPEND2(thread->contexts.references, reference, prev_of_thread, next_of_thread);
    }
    if (taker->count++)
        DL_DELETE(taker->holder->takers, taker);
    DL_PREPEND(taker->holder->takers, taker);
    switch (pace_step(model, &taker->pace, ordinal, taker->count, LOGGED_IN_FULL)) {
    case PACE_LOG:
        reference_log_retain(model, reference, event);
        break;
    case PACE_CATCH_UP:
        catch_up(model, taker);
        break;
    case PACE_HOLD_BACK:
        break;
    }
}

static const struct reference *any_reference(const struct primary_holder *holder) {
    if (holder && holder->takers)
        return holder->takers->references;
    return holder && holder->settled.count ? &holder->settled : NULL;
}

const struct reference *primary_refs_find_own(const struct device *device,
                                              const struct library *holder) {
    return any_reference(find_holder(device, holder));
}

const struct reference *primary_refs_find_other(const struct device *device,
                                                const struct library *holder) {
    const struct reference *found = NULL;
    for (const struct primary_holder *each = device->holders; each; each = each->next)
        if (each->settled.holder != holder && any_reference(each) &&
            (!found || (each->takers && !found->key.taker)))
            found = any_reference(each);
    return found;
}

bool primary_refs_drop(struct device *device, const struct library *library) {
    struct primary_holder *holder = find_holder(device, library);
    if (!holder || !holder->settled.count)
        return false;
    holder->settled.count--;
    return true;
}

void primary_refs_give_back(struct model *model, struct thread *thread, int ordinal,
                            const struct event *event, bool refused) {
    const struct library *library = primary_refs_holder(model, event);
    struct primary_holder *holder = find_holder(&model->devices[ordinal], library);
    if (!holder || !holder->takers) {
        primary_refs_drop(&model->devices[ordinal], library);
        reference_log_release(model, ordinal, NULL, event, refused);
        return;
    }
    struct reference *reference = release_match(model, holder, thread, event);
    reference->count--;
    reference->key.taker->count--;
    reference_log_release(model, ordinal, reference, event, refused);
    if (!reference->count)
        remove_reference(model, reference);
}

bool primary_refs_settle(struct model *model, struct device *device) {
    bool logged = false;
    for (struct primary_holder *holder = device->holders; holder; holder = holder->next) {
        while (holder->takers) {
            struct reference *reference = holder->takers->references;
            if (!holder->settled.count)
                holder->settled.taken = reference->taken;
            holder->settled.count += reference->count;
            logged |= reference->logged_count > 0;
            remove_reference(model, reference);
        }
    }
    return logged;
}

/* Those that the log knows stay as they are, so that a release can still name them. */
void primary_refs_end_thread(struct model *model, struct thread *thread) {
    for (struct reference *reference; (reference = thread->contexts.references);) {
        leave_thread(reference);
        if (reference->logged_count)
            continue;
        struct reference *pool = reference_for(
            model, reference->key.taker, reference->count > 1 ? OWNER_SEVERAL_EACH : OWNER_ONE_EACH,
            &reference->taken);
        if (pool) {
            pool->count += reference->count;
            remove_reference(model, reference);
        }
    }
}
