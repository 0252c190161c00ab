#include "lib/model/context_log.h"

#include "lib/model/context_lookup.h"

enum {
    LOGGED_IN_FULL = 256
};

static void add_identity(struct log *log, const struct context *context) {
    const struct identity *identity = &context->identity;
    log_hex(log, "handle", context->handle);
    log_number_or_null(log, "driver_id", identity->driver_id, identity->driver_id != UNKNOWN);
    /* Until CUPTI has been asked, the driver's equal ID stands in. */
    bool asked = identity->cupti_context != UNKNOWN;
    bool borrowed = !asked && !identity->cupti_missing && identity->driver_id != UNKNOWN;
    int64_t device = borrowed ? context->device : identity->cupti_device;
    log_number_or_null(log, "cupti_context",
                       borrowed ? identity->driver_id : identity->cupti_context, asked || borrowed);
    log_number_or_null(log, "cupti_device", device, device != UNKNOWN);
    log_string(log, "source", borrowed ? "driver" : asked ? "cupti" : NULL);
    log_string(log, "cupti_missing", identity->cupti_missing);
    if (identity->auto_boost == UNKNOWN)
        log_string(log, "auto_boost", NULL);
    else
        log_flag(log, "auto_boost", identity->auto_boost);
}

static bool write_context(struct log *log, const struct context *context,
                          enum log_priority priority) {
    log_stack(log, priority, context->created.stack);
    log_begin(log, priority, "context");
    log_number(log, "id", context->id);
    log_string(log, "kind", context_kind_names[context->kind]);
    log_number_or_null(log, "device", context->device, context->device != UNKNOWN);
    log_flag(log, "adopted", context->adopted);
    log_number_or_null(log, "duration", context->create_cost, !context->adopted);
    if (context->kind == CONTEXT_GREEN) {
        log_number_or_null(log, "primary", context->primary, context->primary);
        log_number_or_null(log, "sm_count", context->identity.sm_count,
                           context->identity.sm_count != UNKNOWN);
    }
    add_identity(log, context);
    log_event(log, &context->created);
    return log_end(log);
}

static void write_work(struct log *log, const struct context *context, enum log_priority priority) {
    log_begin(log, priority, "worked");
    log_number(log, "context", context->id);
    log_number(log, "time", context->worked_at);
    log_end(log);
    if (context->opener)
        context->opener->logged_work = true;
}

static void write_end(struct log *log, const struct context *context, enum log_priority priority,
                      bool late) {
    log_stack(log, priority, context->ended.stack);
    log_begin(log, priority, "end");
    log_event(log, &context->ended);
    log_number(log, "context", context->id);
    log_number(log, "duration", context->end_cost);
    log_flag(log, "refused", context->end_refused);
    if (late)
        log_flag(log, "late", true);
    log_end(log);
}

static void write_churn(struct log *log, struct opener *opener) {
    if (opener->unlisted == opener->logged_unlisted)
        return;
    log_begin(log, LOG_RECORD, "churn");
    log_number(log, "context", opener->example);
    log_number(log, "count", (int64_t)opener->unlisted);
    log_number(log, "duration", opener->unlisted_cost);
    log_end(log);
    opener->logged_unlisted = opener->unlisted;
}

static int64_t cost_of(const struct context *context) {
    return context->create_cost + context->end_cost;
}

static void stop_holding_back(struct log *log, struct context *context) {
    struct opener *opener = context->opener;
    context->held_back = false;
    if (!context_has_ended(context)) {
        DL_DELETE2(opener->held_back, context, prev_held, next_held);
        return;
    }
    opener->unlisted--;
    opener->unlisted_cost -= cost_of(context);
    write_churn(log, opener);
}

static void log_whole_life(struct model *model, struct context *context,
                           enum log_priority priority) {
    if (!context || context->logged)
        return;
    struct log *log = &model->log;
    if (context->held_back)
        stop_holding_back(log, context);
    if (!(context->logged = write_context(log, context, priority)))
        return;
    if (context->opener && !context->opener->example)
        context->opener->example = context->id;
    if (context->worked)
        write_work(log, context, priority);
    if (context_has_ended(context))
        write_end(log, context, priority, true);
}

void context_log(struct model *model, struct context *context, enum log_priority priority) {
    if (context && !context->logged && context->kind == CONTEXT_GREEN)
        log_whole_life(model, context_by_id(model, context->primary), priority);
    log_whole_life(model, context, priority);
}

static void catch_up(struct model *model, struct opener *opener) {
    while (opener->held_back)
        context_log(model, opener->held_back, LOG_RECORD);
    write_churn(&model->log, opener);
}

void contexts_catch_up(struct model *model) {
    for (struct opener *opener = model->contexts.openers; opener; opener = opener->hh.next)
        catch_up(model, opener);
}

static struct opener *opener_of(struct model *model, const struct context *context) {
    uint64_t key =
        (uint64_t)(uint32_t)context->device << 32 | context->created.stack << 2 | context->kind;
    struct opener *opener;
    HASH_FIND(hh, model->contexts.openers, &key, sizeof key, opener);
    if (opener || !(opener = memory_get(sizeof *opener)))
        return opener;
    opener->key = key;
    HASH_ADD(hh, model->contexts.openers, key, sizeof key, opener);
    if (HASH_HOLDS(hh, opener))
        return opener;
    memory_put(opener, sizeof *opener);
    return NULL;
}

void context_count_opening(struct model *model, struct context *context) {
    struct opener *opener = context ? opener_of(model, context) : NULL;
    if (!opener)
        return;
    context->opener = opener;
    switch (pace_step(model, &opener->pace, context->device, ++opener->alive, LOGGED_IN_FULL)) {
    case PACE_HOLD_BACK:
        context->held_back = true;
        DL_APPEND2(opener->held_back, context, prev_held, next_held);
        break;
    case PACE_CATCH_UP:
        catch_up(model, opener);
        break;
    case PACE_LOG:
        break;
    }
}

void context_log_identity(struct model *model, struct context *context) {
    if (context->held_back)
        return;
    if (!context->logged) {
        context_log(model, context, LOG_RECORD);
        return;
    }
    log_begin(&model->log, LOG_RECORD, "identity");
    log_number(&model->log, "context", context->id);
    add_identity(&model->log, context);
    log_end(&model->log);
}

void context_log_work(struct model *model, struct context *context) {
    /* Without any work on record, its stack's other contexts would pass for strays. */
    if (context->held_back && context->opener->logged_work)
        return;
    if (context->logged)
        write_work(&model->log, context, LOG_RECORD);
    else
        context_log(model, context, LOG_RECORD);
}

void context_log_end(struct model *model, struct context *context) {
    struct opener *opener = context->opener;
    if (opener)
        opener->alive--;
    if (opener && context->held_back) {
        DL_DELETE2(opener->held_back, context, prev_held, next_held);
        opener->unlisted_cost += cost_of(context);
        if (++opener->unlisted > opener->logged_unlisted + opener->logged_unlisted / 8)
            write_churn(&model->log, opener);
    } else if (context->logged) {
        write_end(&model->log, context, LOG_RECORD, false);
    }
}

void context_count_forgotten(struct context *context) {
    if (context->opener) {
        context->opener->forgotten++;
        context->opener->forgotten_cost += cost_of(context);
    }
}
