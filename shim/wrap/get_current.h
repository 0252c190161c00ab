/* cuCtxGetCurrent has nothing to tell, except in a forked child or a callback, where the runtime's
 * work fails in it, and on a thread that may fall to GPU 0. Until there can be one, its wrapper
 * only jumps to the driver. wrap_watch_get_current (wrap.h) ends that. */
#pragma once

#include <stdint.h>

typedef int get_current_function(uintptr_t *context);

/* Where to jump, or NULL while the wrapper must look. */
extern get_current_function *_Atomic get_current_shortcut __attribute__((visibility("hidden")));

/* Sets the shortcut, unless the call is watched. */
void get_current_allow_shortcut(get_current_function *driver);
