/* The programs in this folder are not linked to the driver. */
#pragma once

#include "tests/programs/common/program.h"
#include "tools/sim/driver_api.h"

#include <dlfcn.h>

#define FIND(library, name) ((__typeof__(name) *)dlsym(library, #name))

static inline void *open_library(const char *path, int flags) {
    void *library = dlopen(path, RTLD_NOW | flags);
    if (!library)
        must_succeed(dlerror(), 1);
    return library;
}

static inline void *open_driver(void) {
    return open_library("libcuda.so.1", RTLD_LOCAL);
}
