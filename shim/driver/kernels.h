/* What we ask the driver about a launch, before the launch: after a fault it answers nothing. In
 * the guard, without the lock. */
#pragma once

#include "lib/model/launches.h"

enum {
    MAX_KERNEL_PARAMETERS = 256
};

union layout_room {
    struct parameter_layout layout;
    uint16_t words[2 + 2 * MAX_KERNEL_PARAMETERS];
};

/* A launch takes a CUfunction or a CUkernel; `is_function` says which to try first. The name lasts
 * as long as the handle. NULL before CUDA 12.3. */
const char *query_kernel_name(uintptr_t handle, bool is_function);

/* Returns the layout's size in bytes. It has no parameters before CUDA 12.4. */
size_t query_parameter_layout(uintptr_t handle, bool is_function, union layout_room *room);

bool query_stream_is_blocking(uintptr_t stream);

/* The graph that work on this stream is being captured into, or 0. Not for the legacy stream. */
uintptr_t query_captured_graph(uintptr_t stream);
bool query_is_capturing(uintptr_t stream); /* also when the capture has been invalidated */

bool query_is_host_memory(uintptr_t pointer);
size_t query_allocation_size(uintptr_t pointer); /* 0 if the driver does not say */
