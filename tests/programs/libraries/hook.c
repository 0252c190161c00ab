/* Another tool's preload, which hooks dlsym the usual way and wraps one driver function. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static int (*next_pop)(void *);

static int hooked_pop(void *context) {
    puts("  the hook saw a pop");
    return next_pop(context);
}

void *dlsym(void *handle, const char *name) {
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    if (!real)
        real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
    /* Chain to the next hook, if there is one. */
    void *(*next)(void *, const char *) = real(RTLD_NEXT, "dlsym");
    void *found = next(handle, name);
    if (!found || handle == RTLD_NEXT || strcmp(name, "cuCtxPopCurrent_v2") != 0)
        return found;
    next_pop = found;
    return hooked_pop;
}
