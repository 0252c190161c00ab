/* What we ask the driver and the kernel, none of which changes anything. In the guard, without the
 * lock. */
#pragma once

#include "lib/model/model.h"

/* Logs the device's name, UUID and size, the first time. */
void query_describe_device(int ordinal);

int64_t query_context_id(uintptr_t context);
struct identity query_identity(uintptr_t context);

/* An unconverted green context has no CUPTI ID, and converting it is the program's business. */
struct identity query_green_identity(uintptr_t green);

/* The device of `context`, which is current; UNKNOWN if it is an inactive primary. */
int query_current_device(uintptr_t context);

bool query_primary_is_active(int ordinal);
bool query_current(uintptr_t *context);
bool query_pointer_is_live(uintptr_t pointer);
bool query_host_can_read(uintptr_t pointer);
unsigned query_function_count(uintptr_t module);
unsigned query_kernel_count(uintptr_t library);
