#include "shim/driver/cupti.h"

#include "lib/model/captures.h"
#include "shim/driver/driver.h"
#include "shim/host/dl_error.h"
#include "shim/host/guard.h"
#include "shim/host/output.h"
#include "shim/host/route.h"
#include "shim/host/settings.h"
#include "shim/unwind/loaded_objects.h"
#include "shim/unwind/python.h"

#include <cupti.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// clang-format off
#define FUNCTIONS(X) \
    X(cuptiGetContextId) X(cuptiGetDeviceId) X(cuptiGetStreamIdEx) X(cuptiGetGraphId) \
    X(cuptiGetGraphExecId) X(cuptiGetGraphNodeId) X(cuptiGetVersion) X(cuptiGetTimestamp) \
    X(cuptiGetThreadIdType) X(cuptiGetAutoBoostState) X(cuptiGetLastError)
// clang-format on

static struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name
#define POINTER(name) __typeof__(name) *_Atomic name;
    FUNCTIONS(POINTER)
} api;

static _Atomic bool loaded, answering;
static const char *_Atomic given_up; /* why, once trying again would be no use */

static const char *give_up(const char *reason) {
    given_up = reason;
    return reason;
}

/* An older CUPTI may lack a function. A failure of ours must not stay for the program to find. */
#define ASK(name, ...) succeeded(api.name ? api.name(__VA_ARGS__) : CUPTI_ERROR_NOT_SUPPORTED)

static bool succeeded(CUptiResult result) {
    if (result != CUPTI_SUCCESS && api.cuptiGetLastError)
        api.cuptiGetLastError();
    return result == CUPTI_SUCCESS;
}

/* The newest that the driver can serve, from the loader's path or else from a toolkit's folder. */
static void *open_toolkit_copy(char path[PATH_MAX]) {
    enum {
        OLDEST_MAJOR = 12
    };
    const char *const roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    static const char *const folders[] = {"lib64", "extras/CUPTI/lib64"};
    void *library = NULL;
    for (int major = driver_version_number() / 1000; !library && major >= OLDEST_MAJOR; major--) {
        snprintf(path, PATH_MAX, "libcupti.so.%d", major);
        library = dlopen(path, RTLD_LAZY);
        for (size_t i = 0; !library && i < 2 * sizeof roots / sizeof *roots; i++) {
            if (!roots[i / 2])
                continue;
            snprintf(path, PATH_MAX, "%s/%s/libcupti.so.%d", roots[i / 2], folders[i % 2], major);
            library = dlopen(path, RTLD_LAZY);
        }
    }
    return library;
}

/* One ID call makes a copy of CUPTI the process's only one, and locks every other out: so use the
 * program's, and bring our own only where none can come later. Returns NULL, or why not. */
static const char *choose(void **library) {
    char path[PATH_MAX];
    if (settings.cupti_off)
        return give_up("CTXSAN_CUPTI is off");
    if (*settings.cupti_path)
        return (*library = dlopen(settings.cupti_path, RTLD_LAZY))
                   ? NULL
                   : give_up("the library named by CTXSAN_CUPTI could not be loaded");
    unsigned copies = objects_count_named("libcupti", path, sizeof path);
    if (copies > 1)
        return "the program has loaded several copies of CUPTI, and using one locks out the others";
    if (copies)
        return (*library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD)) ? NULL : "CUPTI was unloaded";
    if (*python_find()->version)
        return "this Python process had not loaded CUPTI, and a copy of ours would lock out its "
               "own";
    return (*library = open_toolkit_copy(path)) ? NULL : give_up("CUPTI was not found");
}

/* Threads may race through here, as they may in driver.c. */
static const char *load(void) {
    void *library = NULL;
    const char *missing = given_up;
    if (loaded || missing)
        return missing;
    missing = choose(&library);
    if (library) {
#define FIND(name) api.name = route_next()(library, #name);
        FUNCTIONS(FIND)
        if (!api.cuptiGetContextId)
            missing = give_up("the library is not CUPTI: it has no cuptiGetContextId");
    }
    static atomic_flag told = ATOMIC_FLAG_INIT;
    if (missing && *settings.cupti_path && !atomic_flag_test_and_set(&told)) {
        lock();
        output_complain(settings.cupti_path, "%s; reports will show the driver's IDs", missing);
        unlock();
    }
    if (!missing)
        loaded = true;
    return missing;
}

static void log_cupti(void) {
    static _Atomic unsigned logged_in;
    if (logged_in == model.log.generation)
        return;
    uint32_t version;
    uint64_t theirs;
    CUpti_ActivityThreadIdType type;
    struct timespec ours;
    Dl_info object = {0};
    dladdr((void *)api.cuptiGetContextId, &object);
    bool has_version = ASK(cuptiGetVersion, &version), has_type = ASK(cuptiGetThreadIdType, &type);
    /* The first reading of its clock is slow. */
    bool has_time = ASK(cuptiGetTimestamp, &theirs) && ASK(cuptiGetTimestamp, &theirs);
    clock_gettime(CLOCK_REALTIME, &ours);
    int64_t offset = has_time ? (int64_t)theirs - ours.tv_sec * 1000000000 - ours.tv_nsec : 0;
    /* A running torch.profiler has CUPTI count processor ticks, which it converts to real time. */
    has_time = has_time && llabs(offset) < 1000000000;

    struct log *log = &model.log;
    lock();
    if (logged_in != log->generation) {
        model.cupti_name = object.dli_fname ? path_base(object.dli_fname) : NULL;
        log_begin(log, LOG_RECORD, "cupti");
        log_string(log, "path", object.dli_fname);
        log_number_or_null(log, "version", has_version ? version : 0, has_version);
        log_string(log, "thread_id_type",
                   !has_type                                      ? NULL
                   : type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM ? "system"
                                                                  : "pthread");
        log_number_or_null(log, "clock_offset", offset, has_time);
        log_end(log);
        logged_in = log->generation;
    }
    unlock();
}

static void identify(uintptr_t context, struct identity *identity) {
    if ((identity->cupti_missing = load()))
        return;
    uint32_t id;
    CUptiResult result = api.cuptiGetContextId((CUcontext)context, &id);
    if (!succeeded(result)) {
        identity->cupti_missing = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                      ? "another tool or copy of CUPTI has the process (error 39)"
                                      : "CUPTI does not work with this driver";
        return;
    }
    answering = true;
    log_cupti();
    identity->cupti_context = id;
    if (ASK(cuptiGetDeviceId, (CUcontext)context, &id))
        identity->cupti_device = id;
    /* Recent GPUs have no auto-boost, and each refusal overwrites CUPTI's last error. */
    static _Atomic bool boost_refused;
    CUpti_ActivityAutoBoostState boost;
    if (!boost_refused && ASK(cuptiGetAutoBoostState, (CUcontext)context, &boost))
        identity->auto_boost = boost.enabled != 0;
    else
        boost_refused = true;
}

void cupti_identify(uintptr_t context, struct identity *identity) {
    void *program_error = dl_error_hide(); /* CUPTI's first calls use the loader too */
    identify(context, identity);
    dl_error_restore(program_error);
}

static bool has_id(enum handle_kind kind) {
    return kind == HANDLE_STREAM || kind == HANDLE_GRAPH || kind == HANDLE_EXEC ||
           kind == HANDLE_NODE;
}

bool cupti_knows(enum handle_kind kind) {
    return settings.cupti_eager
               ? has_id(kind) && answering
               : kind == HANDLE_STREAM && !settings.cupti_off && !captures_any_open(&model);
}

int64_t cupti_resource_id(enum handle_kind kind, uintptr_t handle) {
    unsigned long long id;
    if (settings.cupti_eager)
        return cupti_ask_resource_id(kind, handle);
    return DRIVER_AS(ENTRY_cuStreamGetId, uintptr_t, unsigned long long *)(handle, &id)
               ? UNKNOWN
               : (int64_t)id;
}

int64_t cupti_ask_resource_id(enum handle_kind kind, uintptr_t handle) {
    if (!has_id(kind) || !answering)
        return UNKNOWN;
    uint32_t id = 0;
    uint64_t wide = 0;
    bool known = kind == HANDLE_STREAM  ? ASK(cuptiGetStreamIdEx, NULL, (CUstream)handle, 0, &id)
                 : kind == HANDLE_GRAPH ? ASK(cuptiGetGraphId, (CUgraph)handle, &id)
                 : kind == HANDLE_EXEC  ? ASK(cuptiGetGraphExecId, (CUgraphExec)handle, &id)
                                        : ASK(cuptiGetGraphNodeId, (CUgraphNode)handle, &wide);
    return known ? (int64_t)(id | wide) : UNKNOWN;
}
