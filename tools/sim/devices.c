#include "tools/sim/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int physical[MAX_DEVICES];
static int visible_count;
static size_t total = (size_t)80 << 30, allocated[MAX_DEVICES], contexts[MAX_DEVICES];
static bool sized;

#define CONTEXT_BYTES ((size_t)512 << 20)

static bool is_visible(long number) {
    for (int i = 0; i < visible_count; i++)
        if (physical[i] == number)
            return true;
    return false;
}

bool devices_discover(void) {
    const char *setting = getenv("SIM_CUDA_DEVICES");
    long installed = setting ? strtol(setting, NULL, 10) : 2;
    if (installed > MAX_DEVICES)
        installed = MAX_DEVICES;
    const char *mebibytes = getenv("SIM_CUDA_MEMORY_MIB");
    sized = mebibytes != NULL;
    if (sized)
        total = strtoull(mebibytes, NULL, 10) << 20;

    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    for (int i = 0; !list && i < installed; i++)
        physical[visible_count++] = i;
    /* The list ends at its first invalid entry. */
    while (list) {
        char *end;
        long number = strtol(list, &end, 10);
        if (end == list || number < 0 || number >= installed || is_visible(number))
            break;
        physical[visible_count++] = (int)number;
        list = *end == ',' ? end + 1 : NULL;
    }
    return visible_count > 0;
}

bool device_exists(CUdevice device) {
    return device >= 0 && device < visible_count;
}

size_t device_total(void) {
    return total;
}

size_t device_available(CUdevice device) {
    size_t used = allocated[device] + contexts[device] * CONTEXT_BYTES;
    return used < total ? total - used : 0;
}

CUresult device_charge(CUdevice device, size_t bytes) {
    size_t room = sized ? device_available(device) : total - allocated[device];
    REFUSE(bytes > room, CUDA_ERROR_OUT_OF_MEMORY);
    allocated[device] += bytes;
    return CUDA_SUCCESS;
}

void device_refund(CUdevice device, size_t bytes) {
    allocated[device] -= bytes;
}

CUresult device_charge_context(CUdevice device) {
    REFUSE(sized && device_available(device) < CONTEXT_BYTES, CUDA_ERROR_OUT_OF_MEMORY);
    contexts[device]++;
    return CUDA_SUCCESS;
}

void device_refund_context(CUdevice device) {
    contexts[device]--;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER();
    REQUIRE(count);
    *count = visible_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER();
    REQUIRE(device);
    REQUIRE_DEVICE(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    ENTER();
    REQUIRE(name && size > 0);
    REQUIRE_DEVICE(device);
    snprintf(name, size, "ctxsan stand-in GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    ENTER();
    REQUIRE(uuid);
    REQUIRE_DEVICE(device);
    memset(uuid->bytes, 0x5a, sizeof uuid->bytes);
    uuid->bytes[0] = uuid->bytes[sizeof uuid->bytes - 1] = (char)physical[device];
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    return cuDeviceGetUuid_v2(uuid, device);
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) {
    ENTER();
    REQUIRE(bytes);
    REQUIRE_DEVICE(device);
    *bytes = total;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = SM_COUNT,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
        [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = 0,
    };
    ENTER();
    REQUIRE(value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    REQUIRE_DEVICE(device);
    *value = attributes[attribute];
    return CUDA_SUCCESS;
}
