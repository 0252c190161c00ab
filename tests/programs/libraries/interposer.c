/* Plays Nsight Compute's injected library: it exports the driver's functions, passes them on to a
 * driver that it loads itself, and answers a dlopen of the driver with its own handle. With
 * INTERPOSER_SPARES_PROGRAM the program gets the driver's, as a CUDA runtime does. */
#include "tests/programs/libraries/proxy.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static const char driver_name[] = "libcuda.so.1";

static void *real_dlopen(const char *path, int flags) {
    return ((__typeof__(dlopen) *)dlsym(RTLD_NEXT, "dlopen"))(path, flags);
}

static void *driver(void) {
    static void *handle;
    return handle ? handle : (handle = real_dlopen(driver_name, RTLD_NOW));
}

static bool is_in_program(const void *address) {
    Dl_info caller, program;
    return dladdr(address, &caller) && dladdr((void *)getauxval(AT_ENTRY), &program) &&
           caller.dli_fbase == program.dli_fbase;
}

void *dlopen(const char *path, int flags) {
    if (!path || strcmp(path, driver_name) != 0)
        return real_dlopen(path, flags);
    void *real = driver();
    if (getenv("INTERPOSER_SPARES_PROGRAM") && is_in_program(__builtin_return_address(0)))
        return real;
    return real_dlopen("libinterposer.so", RTLD_NOW);
}

#define FUNCTION(name, suffix, version)                               \
    int name##suffix(ANY_PARAMETERS) {                                \
        int (*real)(ANY_PARAMETERS) = dlsym(driver(), #name #suffix); \
        return real(ANY_ARGUMENTS);                                   \
    }
#include "tools/sim/functions.def"
