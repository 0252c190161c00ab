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
#include "tools/ctxsan/report/context_records.h"
#include "tools/ctxsan/report/coverage.h"
#include "tools/ctxsan/report/request.h"
#include "tools/ctxsan/util/json_read.h"

enum {
    REPORT_VERSION = 1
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
    const char *cupti_source;
};

struct finding_event {
    const char *role;
    struct event event;
    const struct context *context;
    const char *heading;           /* in place of "ROLE by CALL on THREAD", or NULL */
    const char *detail;            /* a line under it, or NULL */
    cJSON *extra;                  /* more fields for the JSON report, or NULL */
    const struct process *process; /* NULL: the finding's */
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

struct label_count {
    const char *label;
    uint64_t count;
};

/* A folded finding tells the story of its first occurrence. */
struct finding {
    enum check check;
    const char
        *newer_check; /* the name of one that this version lacks; `check` then means nothing */
    enum severity severity;
    bool routine; /* a note that the user cannot act on */
    uint64_t count;
    const char *message, *help;
    int64_t time;
    const struct process *process;
    ARRAY(struct context *) contexts;
    ARRAY(struct resource) resources;
    ARRAY(struct finding_event) events;
    size_t cause;
    int result;                     /* of the failed call that it explains, or 0 */
    const char *error, *driver_log; /* the result's name, and the driver's own words; or NULL */
    ARRAY(const char *) remarks;    /* lines under the story */
    cJSON *extra;                   /* more fields for the JSON report, or NULL */

    /* Of a story as it was logged. */
    int64_t fold;                /* shared by a process's stories of one finding; or 0 */
    struct finding *folded_into; /* NULL if it was left out */

    size_t order;
    uint64_t key; /* what it is folded by */
    struct process_list processes;
    const char *fingerprint;
    const struct listed_suppression *suppressed_by;
    bool in_baseline;
    bool explains_ending; /* its call was the last to fail before a bad ending */
    ARRAY(struct label_count *) by_label;
    ARRAY(const struct labels *) noticed_under; /* with --by-label: of each story's first call */
    ARRAY(const struct stack *) causes;         /* of its stories, for suppression rules */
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

/* A driver call that failed. */
struct failure {
    struct event event; /* its call is NULL when so many failed that the log left the rest out */
    int result;
    const char *error;
    const struct finding *story; /* the logged one that explains it, or NULL */
    const struct process *process;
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

    struct ledger *ledger;
    struct process_activity *activity;
    struct ipc_records *ipc;
    struct unmapped *unmapped;
    struct memory_records *memory;
    struct setup setup;

    ARRAY(struct failure) failures;
    const char *waited; /* what it was waiting for when it ended, for the closing line; or NULL */
    enum ending ending;
    int status, signal;
    struct loss losses[LOSS_COUNT];
    bool lost_records; /* other than the trace; also by damage */
};

/* When the text report shows a caveat. JSON has them all. */
enum caveat_kind {
    CAVEAT_ALWAYS,
    CAVEAT_WITH_FINDINGS,
    CAVEAT_WITH_NOTES
};

/* Something that the report could not see or tell. */
struct caveat {
    const char *text;
    enum caveat_kind kind;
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
    ARRAY(const struct failure *) last_failures; /* before a bad ending, one for each call site */
    struct listed_suppression ignored;
    ARRAY(struct caveat *) caveats;
    size_t totals[SEVERITY_COUNT]; /* of findings that are not in the baseline */
    size_t routine_notes;          /* among those */
    size_t known, fixed;           /* findings that the baseline has too, and that only it has */
    struct coverage coverage;
    bool damaged; /* a log had a bad line */

    struct stacks stacks;
    struct map threads, labels, folds, folded, tallies, caveats_by_text, sources, suppression_files,
        suppression_matches;
};

struct report *report_new(const struct request *request);

/* The stack of the event to blame; it may be empty. */
const struct stack *finding_cause(struct report *report, const struct finding *finding);

const char *finding_check_name(const struct finding *finding);

/* Whether a format for people shows it: it is new, and no routine note unless notes are asked for.
 */
bool finding_is_shown(const struct report *report, const struct finding *finding);
bool report_wants_notes(const struct report *report);

int report_status(const struct report *report);

bool is_suspect(const struct finding_event *event);

/* How many of its events are suspects. With several, none may be presented as the cause. */
size_t finding_suspects(const struct finding *finding);

/* Those of the event to blame, or else of the first event. May be NULL. */
const struct labels *finding_labels(const struct finding *finding);
const char *finding_label(const struct finding *finding);

/* `process` may be NULL. */
void report_caveat(struct report *report, const struct process *process, const char *format, ...)
    PRINTF_LIKE(3);

void report_aside(struct report *report, enum caveat_kind kind, const struct process *process,
                  const char *format, ...) PRINTF_LIKE(4);

void process_list_add(struct process_list *list, const struct process *process);
bool process_is_complete(const struct process *process);

static inline const struct stack *event_stack(struct report *report, const struct event *event) {
    return stack_resolve(&report->stacks, event->stack);
}

static inline struct context *context_at(const struct process *process, size_t index) {
    return process->contexts.items[index].record;
}
