/* What threads wait for, in words, and the processes of a job sorted by it. */
#pragma once

#include "tools/ctxsan/report/memory.h"

/* Processes that wait in the same calls at the same lines, or have ended alike. */
struct process_group {
    struct process_list processes;
    uint64_t key;
};

struct process_groups {
    struct process_group *items;
    size_t count;
};

/* The smallest group first, as that is the one which the others wait for. Helpers that have no
 * context, or that ended well, are left out. */
struct process_groups wait_groups(struct report *report);

/* Any wait passes through the status file, but one that was over in a moment tells nothing. */
bool wait_is_long(const struct thread_state *state);

/* The thread with the oldest long wait, or NULL. */
const struct thread_state *longest_wait(const struct process *process);

bool process_has_ended(const struct process *process);

/* A primary's entry stands for its newest generation. NULL if the log does not have it. */
const struct context *current_context(const struct process *process,
                                      const struct thread_state *state);

/* "for 31 s", or since when. */
const char *describe_waited(const struct process *process, const struct thread_state *state);

/* "train.py:40 (step)", or NULL without a stack. */
const char *describe_users_line(struct report *report, const struct event *event);
