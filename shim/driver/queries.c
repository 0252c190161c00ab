#include "shim/driver/queries.h"

#include "lib/model/contexts.h"
#include "shim/driver/cupti.h"
#include "shim/driver/driver.h"
#include "shim/host/guard.h"
#include "shim/host/settings.h"

#include <cuda.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static int attribute(int ordinal, CUdevice_attribute which) {
    int value;
    return DRIVER_AS(ENTRY_cuDeviceGetAttribute, int *, int, int)(&value, which, ordinal) ? UNKNOWN
                                                                                          : value;
}

/* As nvidia-smi spells it. The second revision tells the parts of a MIG device apart. */
static const char *spell_uuid(int ordinal, char *buffer, size_t size) {
    CUuuid uuid;
    if (DRIVER_AS(ENTRY_cuDeviceGetUuid_v2, CUuuid *, int)(&uuid, ordinal) &&
        DRIVER_AS(ENTRY_cuDeviceGetUuid, CUuuid *, int)(&uuid, ordinal))
        return NULL;
    struct text text = text_in(buffer, size);
    text_add(&text, "GPU");
    for (unsigned i = 0; i < sizeof uuid.bytes; i++)
        text_format(&text, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                    (unsigned char)uuid.bytes[i]);
    return buffer;
}

void query_describe_device(int ordinal) {
    struct device *device = model_device(&model, ordinal);
    char name[sizeof device->name] = "", buffer[48];
    if (!device || device->described ||
        DRIVER_AS(ENTRY_cuDeviceGetName, char *, int, int)(name, sizeof name - 1, ordinal))
        return;
    const char *uuid = spell_uuid(ordinal, buffer, sizeof buffer);
    int sms = attribute(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    int threads = attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    struct log *log = &model.log;
    lock();
    if (!device->described) {
        memcpy(device->name, name, sizeof name);
        log_begin(log, LOG_RECORD, "device");
        log_number(log, "device", ordinal);
        log_string(log, "uuid", uuid);
        log_string(log, "name", name);
        log_number_or_null(log, "sm_count", sms, sms != UNKNOWN);
        log_number_or_null(log, "threads_per_sm", threads, threads != UNKNOWN);
        log_end(log);
        device->described = true;
    }
    unlock();
}

static int64_t ask_id(enum entry entry, uintptr_t handle) {
    unsigned long long id;
    return DRIVER_AS(entry, uintptr_t, unsigned long long *)(handle, &id) ? UNKNOWN : (int64_t)id;
}

int64_t query_context_id(uintptr_t context) {
    return ask_id(ENTRY_cuCtxGetId, context);
}

struct identity query_identity(uintptr_t context) {
    struct identity identity = unknown_identity;
    identity.driver_id = query_context_id(context);
    if (settings.cupti_off || settings.cupti_eager)
        cupti_identify(context, &identity);
    return identity;
}

struct identity query_green_identity(uintptr_t green) {
    union {
        CUdevResource resource;
        char room[1024]; /* for a driver whose structure is larger than these headers' */
    } sms = {0};
    struct identity identity = unknown_identity;
    identity.driver_id = ask_id(ENTRY_cuGreenCtxGetId, green);
    identity.cupti_missing = "it was never converted with cuCtxFromGreenCtx";
    if (!DRIVER_AS(ENTRY_cuGreenCtxGetDevResource, uintptr_t, CUdevResource *,
                   int)(green, &sms.resource, CU_DEV_RESOURCE_TYPE_SM))
        identity.sm_count = (int)sms.resource.sm.smCount;
    return identity;
}

int query_current_device(uintptr_t context) {
    unsigned version;
    int device;
    /* The runtime asks the same, to learn whether a primary is active. */
    int active = DRIVER_AS(ENTRY_cuCtxGetApiVersion, uintptr_t, unsigned *)(context, &version);
    if (active == RESULT_INVALID_CONTEXT || active == RESULT_CONTEXT_IS_DESTROYED)
        return UNKNOWN;
    return DRIVER_AS(ENTRY_cuCtxGetDevice, int *)(&device) ? UNKNOWN : device;
}

bool query_primary_is_active(int ordinal) {
    unsigned flags;
    int active;
    return !DRIVER_AS(ENTRY_cuDevicePrimaryCtxGetState, int, unsigned *, int *)(ordinal, &flags,
                                                                                &active) &&
           active;
}

bool query_current(uintptr_t *context) {
    return !DRIVER_AS(ENTRY_cuCtxGetCurrent, uintptr_t *)(context);
}

bool query_pointer_is_live(uintptr_t pointer) {
    unsigned type;
    return !DRIVER_AS(ENTRY_cuPointerGetAttribute, void *, int,
                      uintptr_t)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer);
}

/* The kernel reads the new mask before it rejects the operation, so nothing changes. */
bool query_host_can_read(uintptr_t pointer) {
    return syscall(SYS_rt_sigprocmask, -1, pointer & ~7UL, NULL, sizeof(uint64_t)) &&
           errno != EFAULT;
}

static unsigned ask_count(enum entry entry, uintptr_t handle) {
    unsigned count;
    return DRIVER_AS(entry, unsigned *, uintptr_t)(&count, handle) ? 0 : count;
}

unsigned query_function_count(uintptr_t module) {
    return ask_count(ENTRY_cuModuleGetFunctionCount, module);
}

unsigned query_kernel_count(uintptr_t library) {
    return ask_count(ENTRY_cuLibraryGetKernelCount, library);
}
