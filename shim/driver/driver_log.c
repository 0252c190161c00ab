/* A failed call leaves lines such as these, of which the first says why:
 *
 *     [12:46:23.854][137216133754880][CUDA][E] One or more of block dimensions ... exceeds ...
 *     [12:46:23.854][137216133754880][CUDA][E] Returning 1 (CUDA_ERROR_INVALID_VALUE) from
 * cuLaunchKernel
 */
#include "shim/driver/driver_log.h"

#include "shim/driver/driver.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    WHOLE_LOG = 25600 /* as the driver's header says */
};

/* The text of an error that this thread logged, or NULL. */
static const char *own_error(const char *line, const char *pthread, const char *tid) {
    const char *thread = strstr(line, "]["), *text = strstr(line, "[E]");
    if (!thread || !text ||
        (strncmp(thread, pthread, strlen(pthread)) != 0 && strncmp(thread, tid, strlen(tid)) != 0))
        return NULL;
    return text + strlen("[E]") + (text[strlen("[E]")] == ' ');
}

static const char *find_reason(char *log, const struct call *call, int result) {
    char pthread[32], tid[32], returning[32], *rest;
    snprintf(pthread, sizeof pthread, "][%lu]", (unsigned long)pthread_self());
    snprintf(tid, sizeof tid, "][%ld]", syscall(SYS_gettid));
    snprintf(returning, sizeof returning, "Returning %d ", result);
    const char *last = NULL, *before = NULL;
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *text = own_error(line, pthread, tid);
        before = text ? last : before;
        last = text ? text : last;
    }
    bool is_this_call =
        last && !strncmp(last, returning, strlen(returning)) && strstr(last, call->name);
    return is_this_call && before && strncmp(before, returning, strlen("Returning")) != 0 ? before
                                                                                          : NULL;
}

const char *driver_log_last_error(const struct call *call, int result, char line[DRIVER_LOG_SIZE]) {
    /* Too large for a small stack. A thread that finds it taken does without. */
    static char log[2 * WHOLE_LOG]; /* the driver writes past a buffer that it fills */
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    if (result == RESULT_DEINITIALIZED || result == RESULT_NOT_INITIALIZED ||
        atomic_flag_test_and_set(&taken))
        return NULL;
    size_t size = WHOLE_LOG;
    const char *reason = NULL;
    if (!DRIVER_AS(ENTRY_cuLogsDumpToMemory, void *, char *, size_t *, unsigned)(NULL, log, &size,
                                                                                 0)) {
        log[size < WHOLE_LOG ? size : WHOLE_LOG] = '\0';
        reason = find_reason(log, call, result);
    }
    if (reason)
        snprintf(line, DRIVER_LOG_SIZE, "%s", reason);
    atomic_flag_clear(&taken);
    return reason ? line : NULL;
}
