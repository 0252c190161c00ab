#include "shim/driver/core_dump.h"

#include "lib/common/origin.h"
#include "lib/common/text.h"
#include "shim/driver/driver.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As CUDA 12.5 and later have them. */
enum {
    DUMP_ON_EXCEPTION = 1,
    DUMP_FILE = 5,
    DUMP_FLAGS = 7,
    LIGHT_AND_NO_ABORT = 0x3f
};

static char dump_path[PATH_MAX];
static struct timespec older_file; /* the time of one that was there before */
static bool beside_log;
static _Atomic enum dump_state state;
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

static bool foresee_path(void) {
    char pattern[1024] = "", folder[PATH_MAX];
    struct text path = text_in(dump_path, sizeof dump_path);
    if (!get(DUMP_FILE, pattern, sizeof pattern) || !*pattern)
        return false;
    if (*pattern != '/' && getcwd(folder, sizeof folder))
        text_format(&path, "%s/", folder);
    struct stat status;
    bool known = expand(pattern, &path);
    if (known && !stat(dump_path, &status))
        older_file = status.st_mtim;
    return known;
}

void core_dump_ask(const char *path) {
    static _Atomic int asked_in;
    int pid = getpid();
    if (atomic_exchange(&asked_in, pid) == pid)
        return;
    const char *refusal = ask(path);
    no_dump = refusal;
    if (refusal)
        return;
    state = foresee_path() ? DUMP_NOT_YET : DUMP_UNKNOWN;
    if (state == DUMP_UNKNOWN)
        no_dump = "its name, which the program's own settings give, has the time in it";
}

enum dump_state core_dump_state(void) {
    struct stat status;
    if (state == DUMP_NOT_YET && !stat(dump_path, &status) &&
        (status.st_mtim.tv_sec != older_file.tv_sec ||
         status.st_mtim.tv_nsec != older_file.tv_nsec))
        state = DUMP_WRITTEN;
    return state;
}

const char *core_dump_name(const char **why_not) {
    *why_not = no_dump;
    if (!*why_not && older_file.tv_sec && core_dump_state() != DUMP_WRITTEN)
        *why_not = "the driver wrote none, and the file of that name is older than this process";
    /* One beside the log goes by its name, so that the folder can be moved. */
    return *why_not ? NULL : beside_log ? path_base(dump_path) : dump_path;
}
