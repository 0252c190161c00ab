/* One run as the viewer understands it.
 *
 *   logs --log_read--> process --+-- devices, references, trace
 *                                +-- contexts -- history of events --> stacks --> frames
 *                                +-- logged findings --+
 *                          derive.c (lib/leaks/summary.h) ----+--> fold.c --> report.findings -->
 * formats/
 *
 * All of it lives in the pool. A number that could not be had is UNKNOWN, a text NULL. */
#pragma once

#include "lib/common/suppressions.h"
#include "lib/leaks/summary.h"
#include "tools/ctxsan/report/request.h"
#include "tools/ctxsan/symbols/stack.h"
#include "tools/ctxsan/util/json_read.h"

enum {
    REPORT_VERSION = 1
};

struct thread {
    const char *name;
    uint64_t pthread;
    int64_t tid;
};

struct event {
    const char *call; /* NULL: it never happened */
    const struct thread *thread;
    struct stack *stack;
    int64_t time;
    bool reused;
};

struct device {
    int ordinal, sm_count, threads_per_sm;
    const char *uuid, *name;
    unsigned clearings;                  /* resets and ends of its primary */
    int64_t memory, peak_memory, wasted; /* estimates, in bytes */
    bool has_contexts;
};

enum step_kind {
    STEP_BOUND,
    STEP_RETAINED,
    STEP_RELEASED,
    STEP_RESET,
    STEP_ENDED
};

/* One thing that happened to a context after it began. */
struct step {
    struct event event;
    const char *holder;
    struct step *next;
    enum step_kind kind;
    bool refused;
};

struct context {
    int64_t id;
    uint64_t handle;
    struct device *device;
    const struct context *primary;
    struct event began;
    struct step *history, *last_step, *end;
    int64_t begin_duration, end_duration, worked_at;
    int64_t driver_id, cupti_context;
    const char *cupti_missing;
    const struct finding *finding; /* the gravest that cites it */
    int cupti_device, sm_count;
    enum context_kind kind;
    signed char auto_boost;
    bool adopted, worked, stray;
};

/* The retains of a primary by one stack on one thread. */
struct reference {
    struct event event;
    const char *holder;
    struct device *device;
    struct context *context;
    unsigned clearings; /* `count` is void unless this is the device's */
    uint64_t count;
};

/* From `time` on, the thread had this context current; 0 is none. */
struct switch_record {
    int64_t time;
    uint32_t context, depth;
};

struct traced_thread {
    struct thread thread;
    ARRAY(struct switch_record) switches;
};

struct resource {
    const char *kind, *library;
    uint64_t handle;
    int64_t context, size, cupti_id;
};

struct finding_event {
    const char *role;
    struct event event;
    const struct context *context;
};

struct listed_suppression {
    struct suppression suppression;
    const char *path, *text;
    uint64_t uses;
};

struct process_list {
    const struct process **items;
    size_t count;
};

/* A folded finding tells the story of its first occurrence. */
struct finding {
    enum check check;
    enum severity severity;
    uint64_t count;
    const char *message, *help;
    int64_t time;
    const struct process *process;
    ARRAY(struct context *) contexts;
    ARRAY(struct resource) resources;
    ARRAY(struct finding_event) events;
    size_t cause;

    size_t order;
    uint64_t key; /* what it is folded by */
    struct process_list processes;
    const char *fingerprint;
    const struct listed_suppression *suppressed_by;
    bool in_baseline;
};

enum {
    LOSS_TRACE,
    LOSS_RECORDS,
    LOSS_FINDINGS,
    LOSS_COUNT
};

struct loss {
    const char *reason; /* NULL: nothing was lost */
    int64_t count;
};

struct process {
    size_t index;
    const char *path, *run, *host, *cwd, *command, *suppressions;
    ARRAY(const char *) arguments;
    int pid, ppid, rank, local_rank;
    int64_t start; /* nanoseconds since 1970 */
    int64_t last_time;
    bool forked, traced;
    bool overridden[CHECK_COUNT];
    enum severity override[CHECK_COUNT];

    const char *python_version;
    bool python_supported;
    struct event init;
    int driver_version;
    struct {
        const char *path, *thread_id_type;
        int version;
        int64_t clock_offset;
    } cupti;

    struct id_table modules, stacks, devices, contexts, references, findings;
    struct map threads_by_tid;
    ARRAY(struct traced_thread *) threads;

    enum ending ending;
    int status, signal;
    struct loss losses[LOSS_COUNT];
    bool lost_records; /* other than the trace; also by damage */
};

/* Something that the report could not see or tell. */
struct caveat {
    const char *text;
    struct process_list processes;
};

struct report {
    const struct request *request;
    const char *cwd;
    const char *run;             /* NULL when the logs are of several */
    const struct process *first; /* the one that started first */
    int64_t start;
    ARRAY(struct process *) processes;
    ARRAY(struct finding *) findings; /* gravest first */
    ARRAY(struct finding *) suppressed;
    ARRAY(struct listed_suppression *) suppressions;
    ARRAY(struct caveat *) caveats;
    size_t totals[SEVERITY_COUNT]; /* of findings that are not in the baseline */
    size_t known, fixed;           /* findings that the baseline has too, and that only it has */
    bool damaged;                  /* a log had a bad line */

    struct stacks stacks;
    struct map threads, folded, caveats_by_text, sources, suppression_files, suppression_matches;
};

struct report *report_new(const struct request *request);

/* The stack of the event to blame; it may be empty. */
const struct stack *finding_cause(struct report *report, const struct finding *finding);

int report_status(const struct report *report);

/* `process` may be NULL. */
void report_caveat(struct report *report, const struct process *process, const char *format, ...)
    PRINTF_LIKE(3);

void process_list_add(struct process_list *list, const struct process *process);
bool process_is_complete(const struct process *process);

static inline const struct stack *event_stack(struct report *report, const struct event *event) {
    return stack_resolve(&report->stacks, event->stack);
}

static inline struct context *context_at(const struct process *process, size_t index) {
    return process->contexts.items[index].record;
}
