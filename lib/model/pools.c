#include "lib/model/pools.h"

struct pool *pool_find(const struct model *model, uintptr_t handle) {
    struct pool *pool = model->holdings && handle ? model->holdings->pools : NULL;
    while (pool && pool->handle != handle)
        pool = pool->next;
    return pool;
}

struct pool *pool_add(struct model *model, uintptr_t handle, unsigned place) {
    struct holdings *holdings = holdings_of(model);
    if (!holdings || (!holdings->unused_pools &&
                      !(holdings->unused_pools = memory_get(sizeof *holdings->pools))))
        return NULL;
    uint32_t owner = FIRST_POOL_OWNER | ++holdings->last_pool;
    struct holder *spare = holder_for(
        model, &(struct taking){.kind = MEMORY_POOL_SPARE, .place = place, .owner = owner});
    if (!spare)
        return NULL;
    struct pool *pool = holdings->unused_pools;
    holdings->unused_pools = pool->next;
    *pool = (struct pool){.handle = handle, .owner = owner, .place = place, .spare = spare};
    LL_PREPEND(holdings->pools, pool);
    return pool;
}

void pool_note_created(struct model *model, uintptr_t handle, unsigned place) {
    struct holdings *holdings = handle ? holdings_of(model) : NULL;
    struct word_entry *entry = holdings ? word_map_add(&holdings->created_pools, handle) : NULL;
    if (entry)
        entry->words[0] = place;
}

static struct word_entry *find_created(const struct model *model, uintptr_t handle) {
    return model->holdings && handle ? word_map_find(&model->holdings->created_pools, handle)
                                     : NULL;
}

void pool_forget_created(struct model *model, uintptr_t handle) {
    struct word_entry *entry = find_created(model, handle);
    if (entry)
        word_map_remove(&model->holdings->created_pools, entry);
}

int pool_place(const struct model *model, uintptr_t handle) {
    const struct pool *pool = pool_find(model, handle);
    const struct word_entry *created = find_created(model, handle);
    return pool ? (int)pool->place : created ? (int)created->words[0] : UNKNOWN;
}

void pool_end_if_empty(struct holdings *holdings, struct pool *pool, int64_t time) {
    if (pool->handle || pool->destroying || pool->used)
        return;
    holdings_end_owner(holdings, pool->owner, time);
    LL_DELETE(holdings->pools, pool);
    LL_PREPEND(holdings->unused_pools, pool);
}

static void count_use(struct holdings *holdings, struct pool *pool, int64_t change) {
    pool->used += change;
    pool->changed = true;
    RELAXED_STORE(holdings->pools_quiet_at, UNKNOWN);
}

/* A pool also grows when its spare memory is in pieces, or belongs to another stream. */
void pool_take(struct holdings *holdings, struct holder *holder, int64_t size, int64_t time) {
    struct pool *pool = holder->pool;
    int64_t spare = pool->spare->now->bytes;
    count_use(holdings, pool, size);
    pool->unsure |= size > spare || time != pool->asked_at;
    if (size <= spare) {
        holder_move(pool->spare, holder, size, time);
        return;
    }
    holder_change(holdings, pool->spare, -spare, 0, time);
    holder_change(holdings, holder, size, 1, time);
}

void pool_give(struct holdings *holdings, struct holder *holder, int64_t size, int64_t time) {
    struct pool *pool = holder->pool;
    count_use(holdings, pool, -size);
    holder_move(holder, pool->spare, size, time);
    pool_end_if_empty(holdings, pool, time);
}

void pool_set_reserved(struct holdings *holdings, struct pool *pool, int64_t bytes, int64_t time) {
    int64_t spare = bytes > pool->used ? bytes - pool->used : 0;
    if (spare < pool->spare->now->bytes)
        holdings->pool_epoch++;
    if (spare != pool->spare->now->bytes)
        holder_change(holdings, pool->spare, spare - pool->spare->now->bytes, 0, time);
}
