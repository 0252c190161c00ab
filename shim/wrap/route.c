/* Decides where a dlsym call goes. dlsym_ARCH.S asks, and then jumps there. As in host/route.c,
 * nothing here may call libc. */
#include "shim/host/route.h"
#include "shim/wrap/lookup.h"

#include <dlfcn.h>

dlsym_function *route_dlsym(void *handle, const char *name) {
    dlsym_function *next = route_next();
    /* These two find our exported wrappers by themselves, where the loader's order says so. */
    if (handle == RTLD_DEFAULT || handle == RTLD_NEXT || !name)
        return next;
    return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z' ? lookup_symbol
                                                                                : next;
}
