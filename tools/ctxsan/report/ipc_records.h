/* What one process exported or imported by IPC handles. lib/model/shares.h has the shim's side. */
#pragma once

#include "tools/ctxsan/report/report.h"

struct share {
    const struct process *process;
    uint64_t digest;
    bool imported, is_event;
    int64_t size;
    struct event begun, used, ended;
    int64_t ended_by; /* when the call that ended it had returned */
    bool at_exit;     /* it ended in the clean-up of its process */
    bool forgotten;   /* the shim lost track of it */
    bool before_gap;  /* later shares of its kind may be missing from the log */
    bool latest;      /* any later export of its handle is in the log too */
};

struct ipc_records {
    struct map by_id;
    ARRAY(struct share *) shares;
    const struct share *before_gap[2]; /* of its exports, by is_event; set by the join */
};
