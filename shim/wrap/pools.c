#include "shim/wrap/pools.h"

#include "lib/model/allocations.h"
#include "lib/model/captures.h"
#include "lib/model/loans.h"
#include "lib/model/pools.h"
#include "lib/model/shadow_stack.h"
#include "lib/track/victims.h"
#include "shim/driver/kernels.h"
#include "shim/driver/memory_queries.h"
#include "shim/host/rough_clock.h"
#include "shim/session/session.h"
#include "shim/wrap/pool_calls.h"

#include <sched.h>

enum {
    MOST_POOLS_ASKED = 32,
    PATIENCE = 2000 * 1000 * 1000 /* nanoseconds; the asker may be under this signal handler */
};

/* Spares the waits of a program that has no pool the lock. */
static _Atomic bool any_pool;

/* Under the lock. From here until `ask` has ended, the handle stays sound. */
static uintptr_t begin_asking(struct pool *pool, int64_t time) {
    pool->unsure = false;
    pool->asked_at = time;
    pool->askers++;
    return pool->handle;
}

static __attribute__((noinline)) void ask(struct pool *pool, uintptr_t handle, int64_t time) {
    struct guard guard;
    bool guarded = !captures_any_open(&model) && guard_begin(&guard);
    int64_t reserved = guarded ? query_pool_reserved(handle) : UNKNOWN;
    lock();
    bool lives = pool->handle == handle;
    if (lives && reserved >= 0) {
        loans_settle_before(&model, pool->place, reserved - pool->used - pool->spare->now->bytes,
                            time);
        pool_set_reserved(model.holdings, pool, reserved, time);
    }
    pool->askers -= lives;
    unlock();
    if (guarded)
        guard_end(&guard);
}

/* In a capture the call only adds a node to a graph. The legacy stream cannot be captured. */
static bool is_captured(const struct wrapped_call *wrapped) {
    uintptr_t stream = wrapped->arguments[names_pool(wrapped->entry) ? 3 : 2];
    if (!stream && (wrapped->call->flags & CALL_PER_THREAD))
        stream = LAST_DEFAULT_STREAM;
    struct guard guard;
    if (LIKELY(!captures_any_open(&model)) || stream < LAST_DEFAULT_STREAM || !guard_begin(&guard))
        return false;
    bool captured = query_is_capturing(stream);
    guard_end(&guard);
    return captured;
}

/* An allocation outlives its pool, so the handle that it gives may be one that has been destroyed,
 * on which the driver may crash. Entered and left under the lock, which it may let go of. */
static bool is_sound(uintptr_t handle, unsigned place) {
    if (pool_place(&model, handle) != UNKNOWN || !model.holdings->pool_destroyed)
        return true;
    struct guard guard;
    bool is_default = false;
    unlock();
    if (place < MAX_DEVICES && guard_begin(&guard)) {
        is_default = query_default_pool((int)place) == handle;
        guard_end(&guard);
    }
    lock();
    return is_default;
}

/* Entered and left under the lock, which it lets go of meanwhile. */
static __attribute__((noinline)) struct pool *find_route(struct pool_route *route, uint64_t key,
                                                         uintptr_t address) {
    unlock();
    struct guard guard;
    unsigned place = 0;
    uintptr_t handle = 0;
    if (guard_begin(&guard)) {
        handle = query_pool_of(address, &place);
        guard_end(&guard);
    }
    lock();
    if (!handle || !holdings_of(&model) || !is_sound(handle, place))
        return NULL;
    struct pool *pool = pool_find(&model, handle);
    if (!pool && !(pool = pool_add(&model, handle, place)))
        return NULL;
    atomic_store(&any_pool, true);
    *route = (struct pool_route){key, model.holdings->pool_epoch, pool};
    return pool;
}

unsigned pools_allocated(const struct wrapped_call *wrapped, struct taking *taking) {
    struct thread *thread = wrapped->thread;
    uintptr_t address = *(const uintptr_t *)wrapped->arguments[0];
    if (!address || is_captured(wrapped))
        return PLACE_COUNT;
    /* The third argument is the pool, or else the stream whose GPU has a current one. */
    uint64_t key = hash_mix(hash_mix(0, wrapped->arguments[2]),
                            entry_context(RELAXED_LOAD(thread_top(thread)->bound)));
    struct pool_route *route = &thread->status.routes[(key >> 32) % POOL_ROUTES];
    lock();
    bool known = route->pool && route->key == key &&
                 route->epoch == RELAXED_LOAD(model.holdings->pool_epoch);
    struct pool *pool = LIKELY(known) ? route->pool : find_route(route, key, address);
    if (!pool) {
        unlock();
        return PLACE_COUNT;
    }
    taking->pool = pool;
    taking->owner = pool->owner;
    taking->place = pool->place;
    loans_settle_before(&model, pool->place, taking->size - pool->spare->now->bytes, taking->time);
    if (!LIKELY(!model.resources.victims))
        track_victim_allocated(&model, &(struct event){.stack = entry_stack(taking->bound)},
                               (int)pool->place);
    struct holder *holder = allocation_add(&model, address, taking);
    if (holder)
        loan_offer(&model, thread, address, taking, holder);
    uintptr_t handle = pool->unsure ? begin_asking(pool, taking->time) : 0;
    unlock();
    if (handle)
        ask(pool, handle, taking->time);
    return taking->place;
}

void pools_created(uintptr_t handle, unsigned place) {
    lock();
    pool_note_created(&model, handle, place);
    unlock();
}

struct pool *pools_before_destroy(uintptr_t handle) {
    int64_t deadline = clock_roughly() + PATIENCE;
    lock();
    pool_forget_created(&model, handle);
    if (model.holdings)
        model.holdings->pool_destroyed = true;
    struct pool *pool;
    while ((pool = pool_find(&model, handle)) && pool->askers && clock_roughly() < deadline) {
        unlock();
        sched_yield();
        lock();
    }
    if (pool) {
        model.holdings->pool_epoch++;
        loans_settle(&model, clock_roughly());
        pool->handle = 0;
        pool->destroying = true;
    }
    unlock();
    return pool;
}

void pools_after_destroy(struct pool *pool, uintptr_t handle, bool destroyed) {
    lock();
    pool->destroying = false;
    if (destroyed)
        pool_end_if_empty(model.holdings, pool, clock_roughly());
    else
        pool->handle = handle;
    unlock();
}

void pools_rerouted(void) {
    lock();
    if (model.holdings)
        model.holdings->pool_epoch++;
    unlock();
}

void pools_may_have_shrunk(bool surely) {
    if (LIKELY(!atomic_load(&any_pool)) || !model.holdings)
        return;
    int64_t time = clock_roughly();
    if (!surely && RELAXED_LOAD(model.holdings->pools_quiet_at) == time)
        return;
    struct pool *pools[MOST_POOLS_ASKED];
    uintptr_t handles[MOST_POOLS_ASKED];
    unsigned count = 0;
    lock();
    RELAXED_STORE(model.holdings->pools_quiet_at, time);
    for (struct pool *pool = model.holdings->pools; pool && count < MOST_POOLS_ASKED;
         pool = pool->next) {
        bool spare = pool->spare->now->bytes && (surely || pool->asked_at != time);
        if (!pool->handle || !(pool->changed || spare))
            continue;
        pool->changed = false;
        handles[count] = begin_asking(pool, time);
        pools[count++] = pool;
    }
    unlock();
    for (unsigned i = 0; i < count; i++)
        ask(pools[i], handles[i], time);
}
