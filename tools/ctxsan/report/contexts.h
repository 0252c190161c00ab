/* What follows from a context's records: its cost, its IDs, who opened it, who holds its GPU. */
#pragma once

#include "tools/ctxsan/report/report.h"

/* Nanoseconds spent on beginning and ending it, or UNKNOWN. */
int64_t context_cost(const struct context *context);

/* Its span on a timeline. One that never ended lasts until its process's last record. */
int64_t context_start(const struct context *context);
int64_t context_finish(const struct process *process, const struct context *context);

/* An estimate in bytes, or UNKNOWN. */
int64_t context_memory(const struct context *context);

/* Adds the estimate to its device's, or with a `sign` of -1 takes it away. */
void context_count_memory(const struct context *context, int sign);

/* The stand-in's IDs mean nothing to a profiler, so these give UNKNOWN for them. */
bool process_has_stand_in_cupti(const struct process *process);
int64_t real_cupti_id(const struct process *process, int64_t id);

/* CUPTI was never needed for it, so its CUPTI fields hold the driver's equal IDs. */
bool context_has_drivers_ids(const struct context *context);

/* Why there is no real CUPTI ID, or NULL when there is one. */
const char *context_cupti_missing(const struct process *process, const struct context *context);

/* When a framework's own thread opens a context, the user's line is found on a later event. */
struct opening {
    const struct frame *frame; /* may be NULL */
    const char *by;            /* "creation", "first retain", "first bind" or "cuInit" */
    bool indirect;
};

struct opening context_opening(struct report *report, const struct process *process,
                               const struct context *context);

/* Calls `visit` with the number of contexts alive after each change, in the order of time. */
void process_count_live(const struct process *process,
                        void (*visit)(void *user, int64_t time, int64_t live), void *user);

int64_t device_wasted(const struct device *device);

struct gpu_holder {
    const struct process *process;
    const struct device *device;
};

/* One GPU, whatever ordinal each process knows it by. */
struct gpu {
    const char *host;
    const struct device *device;
    ARRAY(struct gpu_holder) holders;
    int64_t memory, wasted;
};

struct gpu_list {
    struct gpu **items;
    size_t count;
};

struct gpu_list report_gpus(const struct report *report);
