/* Who holds memory.
 *
 *   allocation, by address ──► holder ──► place: a GPU, pinned or managed memory
 *                                ▲
 *        a context or a pool ────┘  owns its holders, and they end with it
 *
 * A holder is all that one stack has allocated of one kind, so the table is as large as the
 * program's text, however long it runs. The numbers live in the status file. All needs the lock. */
#pragma once

#include "lib/model/places.h"
#include "lib/model/word_map.h"

/* An allocating call that succeeded. */
struct taking {
    const struct thread *thread;
    const char *call;
    stack_entry bound;
    enum memory_kind kind;
    unsigned place;
    uint32_t owner; /* a context's ID, a pool's, or 0 */
    struct pool *pool;
    int64_t size, time;
};

struct holder {
    uint64_t key;   /* 0 once it has ended */
    uint64_t birth; /* an allocation of an earlier moment was made under an earlier key */
    struct status_holder *now;
    struct place *place;
    struct pool *pool;
    unsigned series;
    struct holder *next; /* of its owner, among its place's ended ones, or unused */
    const char *library;
    struct event event; /* of the oldest allocation since it last held nothing */
};

struct holdings {
    struct word_map allocations, holders, owners, handles, mappings;
    struct place *places[PLACE_COUNT];
    struct holder *unused, *latest;
    struct pool *pools, *unused_pools;
    struct word_map created_pools; /* the place of each, by handle */
    struct loans *loans;
    _Atomic uint64_t pool_epoch;    /* advances when a pool shrinks, ends or stops being current */
    _Atomic int64_t pools_quiet_at; /* when all were last asked, unless one has changed since */
    uint32_t last_pool;
    bool pool_destroyed; /* any, ever */
};

/* Above every context's ID. */
#define FIRST_POOL_OWNER (UINT32_C(1) << 31)

/* Counts allocations. It may be read without the lock. */
extern _Atomic uint64_t holdings_moment __attribute__((visibility("hidden")));

/* NULL without memory. */
struct holdings *holdings_of(struct model *model);
struct holder *holder_for(struct model *model, const struct taking *taking);

void holder_change(struct holdings *holdings, struct holder *holder, int64_t bytes, int count,
                   int64_t time);

/* One allocation, between a pool's spare memory and a holder. */
void holder_move(struct holder *from, struct holder *to, int64_t bytes, int64_t time);
void holdings_end_owner(struct holdings *holdings, uint32_t owner, int64_t time);

/* Its memory has ended with it. */
void holdings_end_context(struct model *model, struct context *context);

void holdings_keep_labels(struct model *model);

/* The bytes of GPU memory that would end with the context. */
int64_t holdings_of_context(const struct model *model, uint32_t id);
