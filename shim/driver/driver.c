#include "shim/driver/driver.h"

#include "shim/host/dl_error.h"
#include "shim/host/route.h"

#include <dlfcn.h>
#include <errno.h>

void *_Atomic driver_functions[ENTRY_COUNT];

static void *_Atomic exports[ENTRY_COUNT];
static void *_Atomic library;
static _Atomic bool attached;

static int without_driver(void) {
    return RESULT_NO_DEVICE;
}

static int without_symbol(void) {
    return RESULT_NOT_SUPPORTED;
}

/* Unlike RTLD_NEXT this sees a driver loaded with RTLD_LOCAL, and keeps it from being unloaded
 * under our pointers. Nsight Compute hooks dlopen, and gives the driver's handle to the runtime but
 * its own to others. So a hook's answer counts only when nothing else has the driver's name. */
static void *open_loaded_driver(void) {
    static const char name[] = "libcuda.so.1";
    __typeof__(dlopen) *unhooked = route_glibc("dlopen");
    void *handle = unhooked(name, RTLD_LAZY | RTLD_NOLOAD);
    return handle || unhooked == dlopen ? handle : dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
}

/* Threads may race through here, storing the same values. A lock would be held across the loader's,
 * which a library's constructor holds while it calls CUDA. */
static void attach(void) {
    int saved = errno;
    void *program_error = dl_error_hide();
    dlsym_function *find = route_next();
    void *handle = open_loaded_driver();
    bool any = handle || find(RTLD_NEXT, "cuInit");
    for (enum entry entry = 0; any && entry < ENTRY_COUNT; entry++) {
        void *own = handle ? find(handle, entries[entry].symbol) : NULL;
        void *next = find(RTLD_NEXT, entries[entry].symbol);
        if (own)
            exports[entry] = own;
        if (next || own || !driver_functions[entry])
            driver_functions[entry] = next ? next : own ? own : (void *)without_symbol;
    }
    dl_error_restore(program_error);
    if (handle)
        library = handle;
    if (any)
        attached = true;
    errno = saved;
}

bool driver_attach(void) {
    if (!attached)
        attach();
    return attached;
}

void *driver_handle(void) {
    if (!library)
        attach();
    return library;
}

void *driver_export(enum entry entry) {
    return exports[entry];
}

void *driver_resolve(enum entry entry) {
    return driver_attach() ? driver_functions[entry] : (void *)without_driver;
}

static int ask_number(enum entry entry) {
    int number;
    return DRIVER_AS(entry, int *)(&number) ? -1 : number;
}

int driver_version_number(void) {
    return ask_number(ENTRY_cuDriverGetVersion);
}

int driver_device_count(void) {
    return ask_number(ENTRY_cuDeviceGetCount);
}
