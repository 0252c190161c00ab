/* Each live allocation, so that a free finds its size and its holder. All needs the lock, unless
 * marked.
 *
 * A free is recorded after the driver's, when another thread may already have been given the same
 * address. So it names the `holdings_moment` before it began, and leaves anything newer alone; and
 * a new allocation ends whatever had its address. */
#pragma once

#include "lib/model/holdings.h"

/* The first returns its holder, or NULL without memory; the second, whether there was one. */
struct holder *allocation_add(struct model *model, uintptr_t address, const struct taking *taking);
bool allocation_remove(struct model *model, uintptr_t address, uint64_t moment, int64_t time);

/* Records a pool's allocation of some time ago, whose free may be under way. */
void allocation_adopt(struct holdings *holdings, uintptr_t address, struct holder *holder,
                      int64_t size, int64_t time);

/* The memory of cuMemCreate lives until every handle is released and every mapping is gone. What
 * was imported is its exporter's, and has no record here. */
void physical_create(struct model *model, uint64_t handle, const struct taking *taking);
void physical_retain(struct model *model, uint64_t handle, uintptr_t mapped_at);
void physical_import(struct model *model, uint64_t handle);
void physical_release(struct model *model, uint64_t handle, uint64_t moment, int64_t time);
void physical_map(struct model *model, uintptr_t address, size_t size, uint64_t handle,
                  int64_t time);
void physical_unmap(struct model *model, uintptr_t address, size_t size, uint64_t moment,
                    int64_t time);
