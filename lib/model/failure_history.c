#include "lib/model/failure_history.h"

/* A process may die at any time, so each failure that differs from the one before is written at
 * once. One that fails in turn at several places for ever must not fill the log, though. */
enum {
    BURST = 1000
};

static const int64_t NANOSECONDS_PER_RECORD = 600000000000;

void failure_history_flush(struct model *model) {
    struct failure_history *history = &model->failures;
    struct log *log = &model->log;
    if (!history->event.call || history->logged)
        return;
    log_stack(log, LOG_FINDING, history->event.stack);
    log_begin(log, LOG_FINDING, "failed");
    log_event(log, &history->event);
    log_number(log, "result", history->result);
    log_string(log, "error", result_name(history->result));
    log_number_or_null(log, "finding", history->finding, history->finding);
    log_end(log);
    history->logged = true;
}

/* Says that the record before this one is no longer that of the last failure. */
static void log_silence(struct log *log) {
    log_begin(log, LOG_FINDING, "failed");
    log_flag(log, "many", true);
    log_end(log);
}

void failure_history_add(struct model *model, const struct event *event, int result,
                         uint32_t finding) {
    struct failure_history *history = &model->failures;
    if (history->event.call == event->call && history->event.stack == event->stack &&
        history->result == result && history->finding == finding)
        return;
    if (history->records && event->time - history->counted_at > NANOSECONDS_PER_RECORD) {
        history->records--;
        history->counted_at = event->time;
    }
    bool was_logged = history->logged;
    history->event = *event;
    history->result = result;
    history->finding = finding;
    history->logged = false;
    if (history->records < BURST && model->log.size < model->log.limit / 2) {
        history->records++;
        failure_history_flush(model);
    } else if (was_logged) {
        log_silence(&model->log);
    }
}
