/* Whether the shim was there from the start. */
#pragma once

#include <stdbool.h>

/* True if the loader searches the shim before libc, as it does a preloaded library. One that was
 * opened later gets neither the program's look-ups nor its linked calls. */
bool load_order_is_first(void);
