/* The launches that may have killed a context, gathered from every thread's history once a call has
 * failed. It needs the lock. */
#pragma once

#include "lib/model/graph_kernels.h"

/* Equal launches from equal stacks on one stream. */
struct suspect {
    UT_hash_handle hh;
    struct suspect *prev, *next;
    uint64_t key;
    struct launch_record *record; /* the latest; for a kernel in a graph, the graph's */
    const struct graph_kernel *in_graph;
    struct event launched; /* the call of `record` */
    uint64_t count, first_stamp, first_order;
    uintptr_t dead_pointer; /* an argument in memory that ended with a context, or 0 */
    bool for_backward;      /* its Python frames are those of the backward() that it ran for */
};

struct suspects {
    struct suspect *list; /* those with a dead pointer first, then oldest first */
    struct suspect *by_key;
    unsigned count;
    bool overflowed; /* some unproved launch is no longer known */
};

void suspects_gather(struct model *model, struct suspects *suspects);

/* Leaves the newest, as many as fit `most` and whose kernels' names fit `most_bytes`. */
void suspects_keep_newest(struct suspects *suspects, unsigned most, size_t most_bytes);
void suspects_free(struct suspects *suspects);

static inline const char *suspect_kernel(const struct suspect *suspect) {
    return suspect->in_graph ? suspect->in_graph->name : RELAXED_LOAD(suspect->record->kernel);
}

/* The stamp of the newest launch that the driver has accepted. */
uint64_t launches_newest_stamp(struct model *model);
