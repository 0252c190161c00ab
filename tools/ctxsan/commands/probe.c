#include "tools/ctxsan/commands/probe.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>

/* Declared here so that the command builds without CUDA's headers. */
struct driver {
    int (*init)(unsigned flags);
    int (*version)(int *version);
    int (*count)(int *count);
    int (*name)(char *name, int size, int device);
    int (*create)(void **context, unsigned flags, int device);
    int (*destroy)(void *context);
    int (*look_up)(const char *name, void **function, int version, uint64_t flags);
};

enum {
    VERSION_OF_CREATE_V2 = 3020
};

static int cycle_context(const struct driver *driver) {
    void *context;
    int error = driver->create(&context, 0, 0);
    return error ? error : driver->destroy(context);
}

static enum probe_status try_driver(FILE *answer) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    struct link_map *loaded;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded)) {
        fputs(dlerror(), answer);
        return PROBE_NO_DRIVER;
    }
    struct driver driver = {
        dlsym(library, "cuInit"),           dlsym(library, "cuDriverGetVersion"),
        dlsym(library, "cuDeviceGetCount"), dlsym(library, "cuDeviceGetName"),
        dlsym(library, "cuCtxCreate_v2"),   dlsym(library, "cuCtxDestroy_v2"),
        dlsym(library, "cuGetProcAddress")};
    fprintf(answer, "%s: ", loaded->l_name);
    if (!driver.init || !driver.version || !driver.count || !driver.name || !driver.create ||
        !driver.destroy || !driver.look_up) {
        fputs("it is older than CUDA 11.3", answer);
        return PROBE_NO_DRIVER;
    }
    int version = 0, count = 0, error;
    char name[256] = "";
    const char *call;
    if ((call = "cuInit", error = driver.init(0)) ||
        (call = "cuCtxCreate", error = cycle_context(&driver)) ||
        (call = "cuGetProcAddress",
         error = driver.look_up("cuCtxCreate", (void **)&driver.create, VERSION_OF_CREATE_V2, 0)) ||
        (call = "cuCtxCreate", error = cycle_context(&driver))) {
        fprintf(answer, "%s failed with error %d", call, error);
        return PROBE_NO_GPU;
    }
    driver.version(&version);
    driver.count(&count);
    driver.name(name, sizeof name, 0);
    fprintf(answer, "CUDA %d.%d, %d GPU%s (%s)", version / 1000, version % 1000 / 10, count,
            count == 1 ? "" : "s", name);
    return PROBE_DONE;
}

enum probe_status probe_driver(const char *path) {
    FILE *answer = fopen(path, "wxe");
    if (!answer)
        return PROBE_NO_DRIVER;
    enum probe_status status = try_driver(answer);
    fclose(answer);
    return status;
}
