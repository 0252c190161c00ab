/* report --follow. Each round reads the logs afresh, which keeps the reader free of state. */
#include "tools/ctxsan/commands/commands.h"

#include "tools/ctxsan/commands/load.h"
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/formats/text.h"
#include "tools/ctxsan/read/log.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/status.h"

#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LEAST_PAUSE = 250000000,
    /* Pausing this many times as long as a round took bounds our share of a core. */
    PAUSE_FACTOR = 4
};

/* What has been shown. It outlives the pool, which each round releases. */
struct follower {
    struct printer out;
    void *shown_keys;
    uint64_t shown_table;
    char *run;
    bool began, named_run;
};

static volatile sig_atomic_t interrupted;

static void interrupt(int signal) {
    interrupted = signal;
}

static int64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int compare_keys(const void *left, const void *right) {
    return COMPARE((uintptr_t)left, (uintptr_t)right);
}

static void keep_key(void *key) {
    (void)key;
}

static void show_new_findings(struct follower *follower, struct report *report) {
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        const void *key = (const void *)(uintptr_t)finding->key;
        if (finding->in_baseline || tfind(key, &follower->shown_keys, compare_keys))
            continue;
        tsearch(key, &follower->shown_keys, compare_keys);
        text_finding(&follower->out, report, finding);
    }
}

static void show_live_contexts(struct follower *follower, struct report *report) {
    struct table table = text_live_table(report);
    uint64_t hash = HASH_START;
    for (size_t row = 0; row < table.rows.count; row++)
        for (int column = 0; column < MAX_COLUMNS; column++)
            hash = hash_text(hash, table.rows.items[row].cells[column]);
    if (hash == follower->shown_table)
        return;
    follower->shown_table = hash;
    print_line(&follower->out, STYLE_BOLD, "Live contexts by call site, %s%s",
               describe_date(now(CLOCK_REALTIME)), table.rows.count ? "" : ": none");
    table_print(&table, &follower->out);
    print_newline(&follower->out);
}

static bool is_running(const struct report *report) {
    for (size_t i = 0; i < report->processes.count; i++)
        if (report->processes.items[i]->ending == ENDING_RUNNING)
            return true;
    return false;
}

/* A follower that starts just before its program may find an earlier run in the folder. */
static void introduce(struct follower *follower, const struct report *report) {
    if (!follower->began && !report->first)
        complain("waiting for a process to call CUDA and log to %s", logs_place(report->request));
    else if (!follower->began && !is_running(report))
        complain("this run has ended already; to wait for a new one, follow an empty folder");
    follower->began = true;
    if (report->first && !follower->named_run) {
        text_run(&follower->out, report);
        follower->named_run = true;
    }
}

/* Returns false when there is nothing more to wait for. */
static bool show_round(struct follower *follower, struct report *report) {
    introduce(follower, report);
    show_new_findings(follower, report);
    if (is_running(report))
        show_live_contexts(follower, report);
    if (report->run && !follower->run)
        follower->run = strdup(report->run);
    return !fflush(follower->out.file) && !interrupted && !report->damaged &&
           (!report->processes.count || is_running(report));
}

static int finish(struct follower *follower, struct report *report) {
    if (report->request->output)
        return report_write(report, stdout);
    text_contexts(&follower->out, report);
    text_gpus(&follower->out, report);
    text_caveats(&follower->out, report);
    text_verdict(&follower->out, report);
    return report_status(report);
}

int follow(const struct request *request) {
    struct follower follower = {.out = printer_for(stdout, request->colour)};
    struct request chosen = *request;
    const struct sigaction action = {.sa_handler = interrupt,
                                     .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct report *report;
    for (;; pool_release()) {
        int64_t began = now(CLOCK_MONOTONIC);
        report = report_load(&chosen);
        if (!report || !show_round(&follower, report))
            break;
        if (!chosen.all_runs && follower.run)
            chosen.run = follower.run; /* a later run in the folder does not take over */
        int64_t pause = LEAST_PAUSE + PAUSE_FACTOR * (now(CLOCK_MONOTONIC) - began);
        nanosleep(&(struct timespec){pause / 1000000000, pause % 1000000000}, NULL);
    }
    int status = report ? finish(&follower, report) : STATUS_BAD_INPUT;
    tdestroy(follower.shown_keys, keep_key);
    free(follower.run);
    return status;
}
