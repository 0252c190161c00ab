/* Whether a log's process still runs. It holds a lock on its log, but GPFS, and Lustre with
 * localflock, show that only on its own node, and some file systems have no locks. So a lock
 * proves life, and the lack of one proves nothing. */
#pragma once

#include "tools/ctxsan/report/report.h"

enum liveness {
    LIVENESS_ENDED,
    LIVENESS_RUNNING,
    LIVENESS_OUT_OF_SIGHT /* it is on another machine, and only its log can tell */
};

/* `fd` is the open log of `process`, whose header has been read. */
enum liveness log_liveness(const struct process *process, int fd);
