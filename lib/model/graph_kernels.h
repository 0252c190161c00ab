/* The kernels in each graph and graph exec, with the calls that captured or added them. A list only
 * grows, so it may name a kernel that has been taken out again. All of it needs the lock. */
#pragma once

#include "lib/model/launches.h"

/* Equal kernels from equal stacks. */
struct graph_kernel {
    UT_hash_handle hh;
    uint64_t key;
    struct event event;
    const char *name; /* NULL for a copy, or a node of another kind */
    uint64_t dimensions[3], count;
    const void *arguments; /* for exact faults */
    size_t argument_size;
    bool captured;
};

struct graph_kernels {
    UT_hash_handle hh;
    struct graph_kernels *prev, *next; /* among the ended */
    uintptr_t handle;
    uint64_t began_at, ended_at; /* by the clock of the streams */
    struct graph_kernel *kernels;
    bool incomplete;
};

/* `renews` says that the kernel replaces one, so that an equal one does not count again. */
void graph_add_kernel(struct model *model, uintptr_t graph, const struct graph_kernel *kernel,
                      bool renews);
void graph_add_kernels_of(struct model *model, uintptr_t graph, uintptr_t source);

/* An exec's list is kept for a while, since a launch may outlive it. */
void graph_end(struct model *model, uintptr_t graph, bool is_exec);

/* The lists that this launch of an exec may have run, one at a time. NULL starts and ends. */
const struct graph_kernels *graph_next_launched(struct model *model,
                                                const struct launch_record *launch,
                                                const struct graph_kernels *previous);
