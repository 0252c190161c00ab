/* The stand-in driver's private entry for the stand-in CUPTI. Public calls would pass through the
 * shim, which the real CUPTI's do not. */
#pragma once

#include <cuda.h>

struct identity {
    unsigned id;
    CUdevice device;
};

CUresult stand_in_identify(void *handle, struct identity *identity);
