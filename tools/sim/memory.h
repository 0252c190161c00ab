/* Device memory is mapped host memory, so data really moves. These need the driver's lock. */
#pragma once

#include "tools/sim/capture.h"

/* `charged` bytes count against the device until the object is freed. */
CUresult allocation_new(enum object_kind kind, CUcontext owner, CUdevice device, size_t size,
                        size_t charged, struct object **object);
/* What a GPU can reach at this address, or NULL. */
struct object *allocation_holding(CUdeviceptr address, size_t size);
struct object *reservation_holding(CUdeviceptr address, size_t size);

/* Returns a pool allocation's bytes to its pool. */
void pool_take_back(struct object *allocation);
void pools_release_spare(void);
