/* The `ctxsan` that a wheel puts on PATH. The command itself lies in the Python package, beside its
 * shim and libraries, since only there does every installer leave a tree whole. A script would
 * change the environment or the signals that `ctxsan run` hands to the program. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMMAND "ctxsan-" CTXSAN_VERSION ".dist-info/../ctxsan/bin/ctxsan"

enum {
    STATUS_BAD_INPUT = 2
};

/* From the folder above bin/: that of `pip install --target`, then an environment's. */
static const char *const patterns[] = {COMMAND, "lib*/*/*-packages/" COMMAND,
                                       "lib*/python/" COMMAND};

int main(int count, char **arguments) {
    (void)count;
    char self[PATH_MAX], pattern[3 * PATH_MAX], *end = pattern;
    if (!realpath("/proc/self/exe", self)) {
        perror("ctxsan: cannot find this executable through /proc/self/exe");
        return STATUS_BAD_INPUT;
    }
    for (const char *next = self, *name = strrchr(self, '/'); next < name; next++) {
        if (strchr("\\*?[", *next))
            *end++ = '\\';
        *end++ = *next;
    }
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        glob_t found;
        snprintf(end, PATH_MAX, "/../%s", patterns[i]);
        if (glob(pattern, 0, NULL, &found))
            continue;
        execv(found.gl_pathv[0], arguments);
        fprintf(stderr, "ctxsan: cannot run %s: %s\n", found.gl_pathv[0], strerror(errno));
        return STATUS_BAD_INPUT;
    }
    fprintf(stderr, "ctxsan: %s has no ctxsan package beside it; try `python -m ctxsan`\n", self);
    return STATUS_BAD_INPUT;
}
