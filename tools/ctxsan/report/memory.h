/* Who holds a process's memory, and what its threads wait for. A process that exited tells the
 * first in its log. One that still runs, or was killed, tells both in its status file. */
#pragma once

#include "lib/common/status_file.h"
#include "tools/ctxsan/report/report.h"

/* What one stack holds of one kind. */
struct memory_holder {
    const char *kind, *library;
    struct event event; /* with no thread; its call is NULL for a pool's spare memory */
    int64_t context;    /* UNKNOWN: it outlives every context */
    int64_t bytes, count;
    int64_t at_peak; /* when its place was at its peak, or UNKNOWN */
};

/* A GPU, pinned host memory, or managed memory. */
struct memory_place {
    unsigned index; /* a GPU's ordinal, PLACE_PINNED or PLACE_MANAGED */
    int64_t bytes, peak, peak_time;
    ARRAY(struct memory_holder) holders;

    /* What NVML says of a GPU, or UNKNOWN. Only `ctxsan status` asks. */
    int64_t real, gpu_used, gpu_total;
    const char *why_no_real;

    /* A step plot, stacked by library, in the order of time. The peak is among its points. */
    ARRAY(const char *) libraries;
    ARRAY(struct plot_point) points;
};

struct awaited_launch {
    const char *kernel; /* demangled; NULL for a copy or a graph */
    struct event event; /* with no thread */
    int64_t tid, count;
    uint64_t stream;
};

struct thread_state {
    struct thread thread;
    int64_t context; /* UNKNOWN: none */
    bool torn;       /* it was changing whenever it was read, so nothing else is known */

    struct event wait; /* its call is NULL if it is in no blocking call */
    int64_t waited;    /* or UNKNOWN */
    bool launching;    /* the call is some launch or asynchronous copy, and `waited` a least time */
    ARRAY(struct awaited_launch) awaited; /* newest first */
    bool awaits_more;
};

/* How far a status file can be trusted. */
enum sight {
    SIGHT_NONE,
    SIGHT_LIVE,   /* the process runs on this host */
    SIGHT_FINAL,  /* it has ended, and left this behind */
    SIGHT_COPY,   /* it was running at `seen_at`, when `ctxsan status` on its host made a copy */
    SIGHT_REMOTE, /* its host may not have written the latest changes to the disk */
};

struct memory_records {
    ARRAY(struct memory_place *) places;
    ARRAY(struct thread_state *) threads;
    enum sight sight;
    const char *why_unseen; /* with SIGHT_NONE, for a process that should have a status file */
    int64_t seen_at;        /* nanoseconds since 1970 */
    bool partial;           /* some of it is missing */
    bool stopped;           /* by a signal or a debugger */
    bool shares_pids;       /* its process ID means the same here */
};

struct memory_records *memory_records_of(struct process *process); /* made if need be */

struct memory_place *memory_place_add(struct process *process, unsigned index);

/* An amount from a file, kept small enough to add up. */
int64_t memory_amount(int64_t bytes);

struct memory_place *memory_place_at(const struct process *process, unsigned index);
const char *memory_place_name(const struct memory_place *place); /* "GPU 0", "pinned host memory" */

/* The GPU memory that would end with the context, or UNKNOWN. */
int64_t memory_of_context(const struct process *process, int64_t id);

/* Holders added up, the largest first. A sum has its largest holder's other fields. */
enum memory_sum {
    SUM_BY_LIBRARY,
    SUM_BY_LINE /* the user's line, library and kind */
};

struct memory_holders {
    struct memory_holder *items;
    size_t count;
};

struct memory_holders memory_sums(struct report *report, const struct memory_place *place,
                                  enum memory_sum by);
