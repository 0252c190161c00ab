/* Follows memory pools, and asks the driver now and then how much each has reserved. These are
 * called outside the guard and without the lock. */
#pragma once

#include "lib/model/holdings.h"
#include "shim/wrap/follow.h"

/* Records an allocation from a pool. Returns its place, or PLACE_COUNT if it took no memory. */
unsigned pools_allocated(const struct wrapped_call *wrapped, struct taking *taking);

void pools_created(uintptr_t handle, unsigned place);

/* The driver is not asked about the pool in between. The first may return NULL. */
struct pool *pools_before_destroy(uintptr_t handle);
void pools_after_destroy(struct pool *pool, uintptr_t handle, bool destroyed);

void pools_rerouted(void); /* a GPU has another current pool */

/* After a wait or a trim, when pools may have given memory back. `surely` is for a trim, and
 * for frees that took the quick way. */
void pools_may_have_shrunk(bool surely);
