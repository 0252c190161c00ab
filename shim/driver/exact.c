#include "shim/driver/exact.h"

#include "shim/driver/driver.h"
#include "shim/host/guard.h"

#include <cuda.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* As CUDA 12.5 and later have them. */
enum {
    DUMP_ON_EXCEPTION = 1,
    DUMP_FILE = 5,
    DUMP_FLAGS = 7,
    LIGHT_AND_NO_ABORT = 0x3f
};

static char dump_path[PATH_MAX];
static _Atomic bool beside_log;
static const char *_Atomic no_dump = "ctxsan did not see cuInit";

static bool set(int attribute, const void *value, size_t size) {
    return !DRIVER_AS(ENTRY_cuCoredumpSetAttributeGlobal, int, const void *,
                      size_t *)(attribute, value, &size);
}

static bool get(int attribute, void *value, size_t size) {
    return !DRIVER_AS(ENTRY_cuCoredumpGetAttributeGlobal, int, void *, size_t *)(attribute, value,
                                                                                 &size);
}

static const char *ask(const char *path) {
    const char *wanted = getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION");
    bool on = false;
    if (wanted && !strcmp(wanted, "0"))
        return "CUDA_ENABLE_COREDUMP_ON_EXCEPTION is 0";
    if (wanted || (get(DUMP_ON_EXCEPTION, &on, sizeof on) && on))
        return NULL;
    if (!getenv("CUDA_COREDUMP_FILE")) {
        /* The driver would take a % for a pattern. */
        if (!path || strchr(path, '%') || !set(DUMP_FILE, path, strlen(path) + 1))
            return "the driver did not take the log's folder as the place for it";
        beside_log = true;
    }
    int flags = LIGHT_AND_NO_ABORT;
    on = true;
    if ((!getenv("CUDA_COREDUMP_GENERATION_FLAGS") && !set(DUMP_FLAGS, &flags, sizeof flags)) ||
        !set(DUMP_ON_EXCEPTION, &on, sizeof on))
        return "the driver refused to write light core dumps, which need CUDA 12.5";
    return NULL;
}

void exact_ask_for_dump(const char *path) {
    static _Atomic int asked_in;
    int pid = getpid();
    if (atomic_exchange(&asked_in, pid) != pid)
        no_dump = ask(path);
}

/* The user's own name for it may have the process and the host as patterns. */
static bool expand(const char *pattern, struct text *path) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    for (; *pattern; pattern++) {
        if (*pattern != '%')
            text_format(path, "%c", *pattern);
        else if (*++pattern == 'p')
            text_format(path, "%d", (int)getpid());
        else if (*pattern == 'h')
            text_add(path, host);
        else
            return false;
    }
    return !path->full;
}

const char *exact_find_dump(const char **why_not) {
    char pattern[1024] = "", expanded[PATH_MAX];
    struct text path = text_in(expanded, sizeof expanded);
    if ((*why_not = no_dump))
        return NULL;
    if (!get(DUMP_FILE, pattern, sizeof pattern) || !expand(pattern, &path))
        *why_not = "its name, which the program's own settings give, has the time in it";
    else if (*expanded != '/' && !realpath(expanded, dump_path))
        *why_not = "the driver wrote none";
    else if (*expanded == '/')
        memcpy(dump_path, expanded, sizeof dump_path);
    /* One beside the log goes by its name, so that the folder can be moved. */
    return *why_not ? NULL : beside_log ? path_base(dump_path) : dump_path;
}

/* Memory of ours, so that it can be read after the context has died. */
static uint32_t *markers_of(struct stream_progress *home, uint32_t context) {
    lock();
    uint32_t *markers = home->markers, *fresh = NULL;
    if (!markers && !home->markers_refused && RELAXED_LOAD(home->context) == context) {
        fresh = memory_get(MARKERS_SIZE);
        home->markers_refused = true;
    }
    unlock();
    if (!fresh)
        return markers;
    uintptr_t on_device = 0;
    bool usable = !DRIVER_AS(ENTRY_cuMemHostRegister_v2, void *, size_t,
                             unsigned)(fresh, MARKERS_SIZE, CU_MEMHOSTREGISTER_DEVICEMAP) &&
                  !DRIVER_AS(ENTRY_cuMemHostGetDevicePointer_v2, uintptr_t *, void *,
                             unsigned)(&on_device, fresh, 0);
    lock();
    home->markers = fresh;
    home->markers_on_device = usable ? on_device : 0;
    unlock();
    return fresh;
}

bool exact_write_marker(struct progress *progress, struct stream_progress *stream,
                        uint32_t context) {
    struct stream_progress *home = RELAXED_LOAD(stream->home);
    /* Pinning memory would break a capture. */
    if ((!RELAXED_LOAD(home->markers_on_device) && RELAXED_LOAD(progress->open_captures)) ||
        !markers_of(home, context) || !RELAXED_LOAD(home->markers_on_device))
        return false;
    uintptr_t marker = RELAXED_LOAD(home->markers_on_device) +
                       (size_t)(stream - progress->streams) * sizeof *home->markers;
    return !DRIVER_AS(ENTRY_cuStreamWriteValue32_v2, uintptr_t, uintptr_t, uint32_t, unsigned)(
        RELAXED_LOAD(stream->handle), marker, (uint32_t)progress_tick(progress), 0);
}
