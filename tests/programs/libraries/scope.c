/* Built as an outer library that needs an inner one. Both define the same names, so what dlsym
 * finds from here shows whose scope it searched. */
#include <dlfcn.h>
#include <stddef.h>

#ifndef SCOPE_NAME
#define SCOPE_NAME "inner"
#endif

const char *scope_name(void) {
    return SCOPE_NAME;
}
const char *scope_find(void *handle) {
    const char *(*name)(void) = dlsym(handle, "scope_name");
    return name ? name() : dlerror();
}

/* A namesake of a driver function, which must not be taken for it. */
int cuCtxSynchronize(void) {
    return 12345;
}
