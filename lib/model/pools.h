/* Memory pools. A pool reserves more than is allocated from it, and a free gives nothing back to
 * the GPU. So each has a holder for its spare memory, which allocations take from and return to,
 * and which is set right whenever the driver is asked. All needs the lock. */
#pragma once

#include "lib/model/holdings.h"

struct pool {
    struct pool *next;
    uintptr_t handle; /* 0 once it is destroyed; its allocations may outlive that */
    uint32_t owner;
    unsigned place;
    struct holder *spare;
    int64_t used, asked_at;
    bool destroying; /* which the driver may yet refuse */
    bool changed;    /* since the driver was last asked after a wait */
    bool unsure;     /* the driver should be asked now */
    unsigned askers; /* threads that are giving its handle to the driver */
};

struct pool *pool_find(const struct model *model, uintptr_t handle);
struct pool *pool_add(struct model *model, uintptr_t handle, unsigned place); /* or NULL */

/* A pool has a record only from its first allocation on, which may be the one that fails. So the
 * place of one that the program creates is noted at once. It is UNKNOWN if neither tells. */
void pool_note_created(struct model *model, uintptr_t handle, unsigned place);
void pool_forget_created(struct model *model, uintptr_t handle);
int pool_place(const struct model *model, uintptr_t handle);

/* An allocation of one of a pool's holders begins, and ends. */
void pool_take(struct holdings *holdings, struct holder *holder, int64_t size, int64_t time);
void pool_give(struct holdings *holdings, struct holder *holder, int64_t size, int64_t time);

void pool_set_reserved(struct holdings *holdings, struct pool *pool, int64_t bytes, int64_t time);

/* A pool that has lost its handle ends with its last allocation. */
void pool_end_if_empty(struct holdings *holdings, struct pool *pool, int64_t time);
