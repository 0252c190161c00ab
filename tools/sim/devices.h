/* The GPUs: SIM_CUDA_DEVICES of them, renumbered by CUDA_VISIBLE_DEVICES. */
#pragma once

#include "tools/sim/driver.h"

enum {
    MAX_DEVICES = 64,
    SM_COUNT = 132
};

#define DEVICE_MEMORY ((size_t)80 << 30)

#define REQUIRE_DEVICE(device) TRY(device_exists(device) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE)

/* False when no device is visible. */
bool devices_discover(void);
bool device_exists(CUdevice device);
