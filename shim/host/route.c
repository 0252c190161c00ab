/* A sanitizer calls dlsym to find libc's functions, before its own versions of them work. So
 * nothing here may call libc, not even strcmp, other than to find the next dlsym. */
#include "shim/host/route.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

#ifdef __x86_64__
#define OLDEST_GLIBC "GLIBC_2.2.5"
#else
#define OLDEST_GLIBC "GLIBC_2.17"
#endif

/* A hook has no version, so asking for one passes it by. */
void *route_glibc(const char *name) {
    return dlvsym(RTLD_NEXT, name, OLDEST_GLIBC);
}

dlsym_function *route_next(void) {
    static dlsym_function *_Atomic next;
    dlsym_function *found = atomic_load_explicit(&next, memory_order_relaxed);
    if (found)
        return found;
    dlsym_function *own = (dlsym_function *)route_glibc("dlsym");
    found = (dlsym_function *)own(RTLD_NEXT, "dlsym"); /* any hook preloaded after us */
    found = found ? found : own;
    atomic_store_explicit(&next, found, memory_order_relaxed);
    return found;
}
