/* The checks that need a process's whole story: context-leak, primary-leak, stray-context and
 * context-churn. The shim runs them at exit for stderr and the exit status. The viewer runs them
 * on the log, which also serves processes that ran no exit handler. */
#pragma once

#include "lib/common/checks.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SUMMARY_STACKS_SHOWN = 4 /* of one primary-leak, besides their rivals */
};

enum ending {
    ENDING_EXITED,
    ENDING_UNKNOWN,
    ENDING_KILLED,
    ENDING_RUNNING
};

struct summary_context {
    const void *source; /* the caller's own record */
    uint32_t id;
    enum context_kind kind;
    int device;
    bool adopted, ended, worked;
    uint64_t site;  /* equal for contexts created at one call site */
    uint64_t stack; /* equal for contexts created by one whole stack */
    int64_t ended_at, worked_at;
    int64_t cost;      /* nanoseconds spent creating and ending it */
    uint64_t unlisted; /* more contexts from its stack, which have ended and have no entry */
    int64_t unlisted_cost;
};

/* References to a primary, taken since its last reset or end and never released. */
struct summary_reference {
    const void *source;
    uint64_t owner; /* tells threads apart, as a thread ID that is reused would not */
    int device;
    bool one_each;  /* it stands for `count` threads that kept one each */
    bool by_nvidia; /* the CUDA runtime or one of NVIDIA's libraries made the call */
    uint64_t site;
    const char *holder;
    uint64_t count;
    uint64_t doubtful; /* so many of its stack's may have been released, and a rival's kept */
    unsigned rivals;   /* those at other call sites */
};

/* One leaked or stray context, or one call site's references or churn. The caller folds faults
 * of one check and call site, adding their counts. */
struct summary_fault {
    enum check check;
    enum severity severity; /* before CTXSAN_CHECKS */
    uint64_t count;
    const struct summary_context *context;     /* NULL for primary-leak */
    const struct summary_context *working;     /* stray-context: where the process worked */
    const struct summary_reference *reference; /* primary-leak: the first of its stacks */
    size_t reference_count;
    bool unsure;                /* primary-leak: their rivals are candidates too */
    bool routine;               /* what NVIDIA's code always does, and nobody can change */
    const char *remark;         /* a literal, or NULL */
    const char *message, *help; /* valid during the callback */
};

struct process_summary {
    struct summary_context *contexts; /* process_summary_check reorders both arrays */
    size_t context_count;
    struct summary_reference *references;
    size_t reference_count;
    enum ending ending;
    bool lost_records;
    uint64_t worked_devices; /* a bit for each GPU where contexts that have no entry worked */
    void (*report)(void *user, const struct summary_fault *fault);
    void *user;
};

void process_summary_check(const struct process_summary *summary);
