/* The next library may lie where an unloaded one did, and even have the same return addresses. So
 * dlclose makes every thread forget its cached stacks. */
#include "shim/host/route.h"
#include "shim/unwind/unwind.h"

#include <dlfcn.h>

__attribute__((visibility("default"))) int dlclose(void *handle) {
    static __typeof__(dlclose) *_Atomic next;
    if (!next)
        next = route_next()(RTLD_NEXT, "dlclose");
    if (!model.threads) /* no stack is cached */
        return next(handle);
    uint64_t before = unwind_loader_state();
    unwind_before_unload();
    int result = next(handle);
    unwind_after_unload(unwind_loader_state() != before);
    return result;
}
