/* The GPUs: SIM_CUDA_DEVICES of them, renumbered by CUDA_VISIBLE_DEVICES. */
#pragma once

#include "tools/sim/driver.h"

enum {
    MAX_DEVICES = 64,
    SM_COUNT = 132
};

#define REQUIRE_DEVICE(device) TRY(device_exists(device) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE)

/* False when no device is visible. */
bool devices_discover(void);
bool device_exists(CUdevice device);

/* Each GPU has SIM_CUDA_MEMORY_MIB of memory, or 80 GiB. Only this process's use counts, and only
 * with that variable does a context that would not fit fail. These need the driver's lock. */
CUresult device_charge(CUdevice device, size_t bytes);
CUresult device_charge_context(CUdevice device);
void device_refund(CUdevice device, size_t bytes);
void device_refund_context(CUdevice device);
size_t device_total(void);
size_t device_available(CUdevice device);
