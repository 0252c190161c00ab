/* What the loader tells a program must not depend on the shim. */
#include "tests/programs/lookups/driver.h"

#include <errno.h>

static void show_lookup(const char *label, void *handle, const char *name) {
    void *found = dlsym(handle, name);
    const char *error = dlerror();
    printf("  %s %s: %s, %s\n", label, name, found ? "found" : "missing",
           error ? error : "no error");
}

PROGRAM(scopes) {
    void *outer = open_library(beside_binary("libscope-outer.so"), RTLD_LOCAL);
    const char *(*find_from_outer)(void *) = dlsym(outer, "scope_find");
    printf("  default from the library: %s\n", find_from_outer(RTLD_DEFAULT));
    printf("  next from the library: %s\n", find_from_outer(RTLD_NEXT));
    show_lookup("default", RTLD_DEFAULT, "scope_name");
    show_lookup("next", RTLD_NEXT, "scope_name");
    show_lookup("next", RTLD_NEXT, "puts");

    int (*namesake)(void) = dlsym(outer, "cuCtxSynchronize");
    SHOW(namesake());
    open_driver();
    namesake = dlsym(outer, "cuCtxSynchronize");
    SHOW(namesake());
}

PROGRAM(errors) {
    void *libc = open_library("libc.so.6", RTLD_LOCAL);
    show_lookup("libc", libc, "cuInit");

    void *driver = open_driver();
    show_lookup("driver", driver, "cuInit");
    show_lookup("driver", driver, "cuCtxCreate_v99");
    show_lookup("driver", driver, "cuCtxPushCurrent_v2");
    show_lookup("driver", driver, "");
    show_lookup("libc", libc, "cuInit");
}

/* The first calls are those in which the shim has most to ask the loader. */
PROGRAM(pending_error) {
    CUcontext context;
    void *driver = open_driver();
    __typeof__(cuInit) *init = FIND(driver, cuInit);
    __typeof__(cuCtxCreate_v2) *create = FIND(driver, cuCtxCreate_v2);
    __typeof__(cuCtxDestroy_v2) *destroy = FIND(driver, cuCtxDestroy_v2);

    MUST(dlopen("libabsent.so", RTLD_NOW) != NULL);
    MUST(init(0));
    MUST(create(&context, 0, 0));
    MUST(destroy(context));
    const char *error = dlerror();
    printf("  %s\n", error ? error : "no error");
}

PROGRAM(no_new_error) {
    CUcontext context;
    void *driver = open_driver();
    __typeof__(cuCtxCreate_v2) *create = FIND(driver, cuCtxCreate_v2);
    __typeof__(cuCtxDestroy_v2) *destroy = FIND(driver, cuCtxDestroy_v2);

    errno = EDOM;
    MUST(FIND(driver, cuInit)(0));
    MUST(create(&context, 0, 0));
    MUST(destroy(context));
    SHOW(errno == EDOM);
    SHOW(dlerror() == NULL);
}

/* Without the shim the look-up fails; with it, the wrapper that it finds must. */
PROGRAM(wrapper_without_driver) {
    __typeof__(cuInit) *init = FIND(RTLD_DEFAULT, cuInit);
    SHOW(!init || init(0) != CUDA_SUCCESS);
}

PROGRAM(driver_closed_and_reopened) {
    for (int round = 0; round < 3; round++) {
        int version;
        void *driver = open_driver();
        SHOW(FIND(driver, cuDriverGetVersion)(&version));
        SHOW(FIND(driver, cuInit)(1));
        SHOW(dlclose(driver));
    }
    CUcontext context;
    void *driver = open_driver();
    MUST(FIND(driver, cuInit)(0));
    MUST(FIND(driver, cuCtxCreate_v2)(&context, 0, 0)); /* @created */
    SHOW(dlclose(driver));
}

/* RTLD_DEEPBIND hides the plugin's calls from the shim, which first meets the context in a bind. */
PROGRAM(context_of_unseen_origin) {
    CUcontext (*create)(void) =
        dlsym(open_library(beside_binary("libplugin.so"), RTLD_DEEPBIND), "plugin_create");
    void *driver = open_driver();
    CUcontext context = create();
    SHOW(FIND(driver, cuCtxPushCurrent_v2)(context));
    SHOW(FIND(driver, cuCtxSynchronize)());
    SHOW(FIND(driver, cuCtxPopCurrent_v2)(&context));
    SHOW(FIND(driver, cuCtxDestroy_v2)(context));
}
