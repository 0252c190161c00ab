#include "lib/model/reference_log.h"

#include "lib/model/contexts.h"

static void begin_record(struct model *model, const char *type, int ordinal,
                         const struct event *event, const struct reference *reference) {
    struct context *primary = model->devices[ordinal].primary;
    struct log *log = &model->log;
    context_log(model, primary, LOG_RECORD);
    log_begin_event(log, type, event);
    log_number(log, "device", ordinal);
    log_number_or_null(log, "context", primary ? primary->id : 0, primary);
    log_string(log, "holder", library_name(primary_refs_holder(model, event)));
    log_number_or_null(log, "reference", reference ? (int64_t)reference->id : 0, reference);
    if (reference)
        log_number(log, "count", (int64_t)reference->logged_count);
}

static void set_logged(struct reference *reference, uint64_t count) {
    reference->key.taker->logged_count += count - reference->logged_count;
    reference->logged_count = count;
}

void reference_log_retain(struct model *model, struct reference *reference,
                          const struct event *event) {
    if (reference->logged_count == reference->count)
        return;
    set_logged(reference, reference->count);
    begin_record(model, "retain", reference->key.taker->device, event, reference);
    log_number(&model->log, "owner", (int64_t)reference->key.owner);
    if (reference_is_one_each(reference))
        log_flag(&model->log, "one_each", true);
    log_end(&model->log);
    reference_log_doubt(model, reference->key.taker);
}

void reference_log_release(struct model *model, int ordinal, struct reference *reference,
                           const struct event *event, bool refused) {
    if (reference ? reference->logged_count <= reference->count
                  : !busy_allows_history(model, event))
        return;
    /* A busy taker's count goes down by more, or giving back a million would take a million. */
    if (reference) {
        bool behind = reference->key.taker->pace.busy && !model->contexts.exited;
        set_logged(reference, reference->count - (behind ? reference->count / 4 : 0));
    }
    begin_record(model, "release", ordinal, event, reference);
    if (refused)
        log_flag(&model->log, "refused", true);
    log_end(&model->log);
}

/* Equal unless the rivals differ, or the count by as much as a factor of two. */
static uint64_t hash_doubt(const struct taker *taker) {
    uint64_t count = taker_doubtful(taker);
    if (!count)
        return 0;
    uint64_t hash = hash_mix(count < 8 ? count : (uint64_t)__builtin_clzll(count), 1);
    for (unsigned i = 0; i < taker->doubt.rival_count; i++)
        hash = hash_mix(hash, taker->doubt.rivals[i].taker->key);
    return hash_mix(hash, taker->doubt.of_others > 0);
}

void reference_log_doubt(struct model *model, struct taker *taker) {
    struct doubt *doubt = &taker->doubt;
    uint64_t hash = hash_doubt(taker);
    if (!taker->logged_count || hash == doubt->logged)
        return;
    doubt->logged = hash;
    struct log *log = &model->log;
    for (unsigned i = 0; i < doubt->rival_count; i++)
        log_stack(log, LOG_RECORD, doubt->rivals[i].taken.stack);
    log_begin(log, LOG_RECORD, "doubt");
    log_number(log, "device", taker->device);
    log_number(log, "stack", taker->stack);
    log_number(log, "count", (int64_t)taker_doubtful(taker));
    log_flag(log, "more", doubt->of_others);
    log_open(log, "rivals", '[');
    for (unsigned i = 0; i < doubt->rival_count; i++) {
        log_open(log, NULL, '{');
        log_event(log, &doubt->rivals[i].taken);
        log_close(log, '}');
    }
    log_close(log, ']');
    log_end(log);
}
