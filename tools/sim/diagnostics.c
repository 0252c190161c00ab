/* The driver's log of failed calls, and the core dump settings, which are kept but never obeyed. */
#include "tools/sim/driver.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    MAX_LINES = 100,
    MAX_SETTINGS = 16,
    SETTING_BYTES = 1024
};

static struct line {
    const char *text; /* a function, or with no result a reason */
    CUresult result;
    pid_t thread;
    struct timespec time;
} lines[MAX_LINES];
static unsigned line_count;

static struct setting {
    char bytes[SETTING_BYTES];
    size_t size;
} settings[MAX_SETTINGS];

void driver_log(const char *function, CUresult result) {
    struct line *line = &lines[line_count++ % MAX_LINES];
    *line = (struct line){.text = function, .result = result, .thread = driver_thread()};
    clock_gettime(CLOCK_REALTIME, &line->time);
}

CUresult driver_fail_because(CUresult result, const char *reason) {
    driver_log(reason, CUDA_SUCCESS);
    return driver_fail(result);
}

static size_t print_line(char *to, size_t room, const struct line *line) {
    const char *name = NULL;
    char returning[96] = "";
    long seconds = line->time.tv_sec;
    cuGetErrorName(line->result, &name);
    if (line->result != CUDA_SUCCESS)
        snprintf(returning, sizeof returning, "Returning %d (%s) from ", line->result,
                 name ? name : "CUDA_ERROR_UNKNOWN");
    return (size_t)snprintf(to, room, "[%02ld:%02ld:%02ld.%03ld][%d][CUDA][E] %s%s\n",
                            seconds / 3600 % 24, seconds / 60 % 60, seconds % 60,
                            line->time.tv_nsec / 1000000, line->thread, returning, line->text);
}

CUresult cuLogsCurrent(unsigned *iterator, unsigned flags) {
    LOCK(__func__);
    REQUIRE(iterator && flags == 0);
    *iterator = line_count;
    return CUDA_SUCCESS;
}
RESOLVES(cuLogsCurrent, , 12090);

/* Where not all fit, the oldest lines are left out. */
CUresult cuLogsDumpToMemory(unsigned *iterator, char *buffer, size_t *size, unsigned flags) {
    LOCK(__func__);
    REQUIRE(buffer && size && *size > 0 && flags == 0);
    unsigned first = line_count, oldest = iterator ? *iterator : 0;
    for (size_t needed = 1; first > oldest && line_count - first < MAX_LINES; first--) {
        needed += print_line(NULL, 0, &lines[(first - 1) % MAX_LINES]);
        if (needed > *size)
            break;
    }
    size_t used = 0;
    for (buffer[0] = '\0'; first < line_count; first++)
        used += print_line(buffer + used, *size - used, &lines[first % MAX_LINES]);
    *size = used;
    if (iterator)
        *iterator = line_count;
    return CUDA_SUCCESS;
}
RESOLVES(cuLogsDumpToMemory, , 12090);

// NOLINTNEXTLINE(readability-non-const-parameter): cuda.h fixes the signature
CUresult cuCoredumpSetAttributeGlobal(CUcoredumpSettings attribute, void *value, size_t *size) {
    ENTER_LOCKED();
    REQUIRE((unsigned)attribute < MAX_SETTINGS && value && size && *size < SETTING_BYTES);
    settings[attribute] = (struct setting){.size = *size};
    memcpy(settings[attribute].bytes, value, *size);
    return CUDA_SUCCESS;
}
RESOLVES(cuCoredumpSetAttributeGlobal, , 12010);

/* A setting that was never made reads as zeros. */
CUresult cuCoredumpGetAttributeGlobal(CUcoredumpSettings attribute, void *value, size_t *size) {
    ENTER_LOCKED();
    REQUIRE((unsigned)attribute < MAX_SETTINGS && size);
    const struct setting *setting = &settings[attribute];
    if (value)
        memcpy(value, setting->bytes, *size < SETTING_BYTES ? *size : SETTING_BYTES);
    if (setting->size)
        *size = setting->size;
    return CUDA_SUCCESS;
}
RESOLVES(cuCoredumpGetAttributeGlobal, , 12010);
