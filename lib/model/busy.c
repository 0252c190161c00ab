#include "lib/model/busy.h"

enum {
    ALWAYS_LOGGED = 8,
    HISTORY_LOGGED = 64,
    CATCH_UP_FACTOR = 4
};

static bool is_filling_up(const struct log *log) {
    return log->size > log->limit / 4;
}

static void log_summarising(struct model *model, int ordinal, bool active) {
    struct device *device = model_device(model, ordinal);
    if (!device || device->summarised == active)
        return;
    device->summarised = active;
    log_begin(&model->log, LOG_RECORD, "summarising");
    log_number(&model->log, "device", ordinal);
    log_flag(&model->log, "active", active);
    log_end(&model->log);
}

enum pace_verdict pace_step(struct model *model, struct pace *pace, int ordinal, uint64_t alive,
                            unsigned logged_in_full) {
    pace->calls++;
    pace->busy |= pace->calls > (is_filling_up(&model->log) ? ALWAYS_LOGGED : logged_in_full);
    pace->busy &= !model->contexts.exited;
    bool grown = alive > pace->most_alive + pace->most_alive / 4;
    if (pace->busy)
        log_summarising(model, ordinal, true);
    if (pace->busy && !grown && pace->calls < pace->next_calls)
        return PACE_HOLD_BACK;
    pace->next_calls = pace->calls * CATCH_UP_FACTOR;
    if (alive > pace->most_alive)
        pace->most_alive = alive;
    return pace->busy ? PACE_CATCH_UP : PACE_LOG;
}

bool busy_allows_history(struct model *model, const struct event *event) {
    struct context_table *table = &model->contexts;
    if (!table->times_logged && !(table->times_logged = memory_get(1 << STACK_BITS)))
        return false;
    uint8_t *times = &table->times_logged[event->stack];
    if (*times >= (is_filling_up(&model->log) ? ALWAYS_LOGGED : HISTORY_LOGGED))
        return false;
    ++*times;
    return true;
}

void busy_finish(struct model *model) {
    model->contexts.exited = true;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        log_summarising(model, ordinal, false);
}
