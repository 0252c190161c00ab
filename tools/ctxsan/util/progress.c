#include "tools/ctxsan/util/progress.h"

#include <stdio.h>
#include <unistd.h>

enum {
    LONG_READ = 16 << 20
};

static uint64_t total, done;
static int shown = -1;

void progress_begin(uint64_t total_bytes) {
    total = total_bytes >= LONG_READ && isatty(STDERR_FILENO) ? total_bytes : 0;
    done = 0;
}

void progress_advance(uint64_t bytes) {
    if (!total)
        return;
    done += bytes;
    int percent = done < total ? (int)(100 * done / total) : 100;
    if (percent == shown)
        return;
    shown = percent;
    fprintf(stderr, "\rctxsan: reading logs, %3d%%", percent);
    fflush(stderr);
}

void progress_clear(void) {
    if (shown < 0)
        return;
    fprintf(stderr, "\r%30s\r", "");
    fflush(stderr);
    shown = -1;
}
