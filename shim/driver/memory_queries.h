/* What we ask the driver about memory. None of it breaks a stream capture, and only the last
 * changes anything. In the guard, without the lock. */
#pragma once

#include "lib/common/status_file.h"

#include <stdbool.h>
#include <stddef.h>

/* All zeros if the driver does not say. */
void query_uuid(int ordinal, unsigned char uuid[UUID_SIZE]);

/* Of the current context's GPU. */
bool query_free_memory(int64_t *available, int64_t *total);

/* The pool that an allocation came from, or 0, and the place of its memory. */
uintptr_t query_pool_of(uintptr_t address, unsigned *place);
int64_t query_pool_reserved(uintptr_t pool); /* or negative */
uintptr_t query_default_pool(int ordinal);   /* or 0 */

/* Pins host memory in the current context, and gives its address on the GPU, or 0. */
uintptr_t pin_for_device(void *memory, size_t size);
