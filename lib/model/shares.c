#include "lib/model/shares.h"

enum {
    MAX_LIVE = 1024, /* of each list; PyTorch never closes the events that it opens */
    MAX_ENDED = 256,
    LOGGED_AT_ONCE = 256 /* of each list */
};

static struct share_list *list_of(struct model *model, const struct share *share) {
    return &model->ipc->live[share->side][share->is_event];
}

static void count_in_filter(struct ipc *ipc, const struct share *share, int change) {
    size_t first = share_slot(share->is_event, share->start);
    uintptr_t last = share->size ? share->start + share->size - 1 : share->start;
    size_t grains = (last >> SHARE_GRAIN_BITS) - (share->start >> SHARE_GRAIN_BITS) + 1;
    for (size_t i = 0; i < grains && i < SHARE_FILTER_SLOTS; i++) {
        _Atomic uint16_t *slot = &ipc->filter[share->side][(first + i) % SHARE_FILTER_SLOTS];
        RELAXED_STORE(*slot, (uint16_t)(RELAXED_LOAD(*slot) + change));
    }
}

/* Only the calls that can end or use what is live. cuMemFree is among those that block. */
static void follow_what_matters(struct model *model) {
    static const unsigned flags[SHARE_SIDES][2] = {
        [SHARE_EXPORT] = {CALL_BLOCKS, CALL_FREES},
        [SHARE_IMPORT] = {CALL_RUNS, CALL_ORDERS | CALL_WAITS | CALL_FREES}};
    unsigned followed = 0;
    for (int side = 0; side < SHARE_SIDES; side++)
        for (int is_event = 0; is_event < 2; is_event++)
            followed |= model->ipc->live[side][is_event].count ? flags[side][is_event] : 0;
    model_follow(model, FOLLOWER_ipc, followed);
}

static void log_step(struct log *log, const char *key, const struct event *event) {
    if (!event->call)
        return;
    log_open(log, key, '{');
    log_event(log, event);
    log_close(log, '}');
}

static void log_share(struct model *model, struct share *share) {
    struct log *log = &model->log;
    log_stack(log, LOG_RECORD, share->begun.stack);
    log_stack(log, LOG_RECORD, share->used.stack);
    log_stack(log, LOG_RECORD, share->ended.stack);
    log_begin(log, LOG_RECORD, share->side == SHARE_EXPORT ? "export" : "import");
    log_number(log, "id", (int64_t)share->id);
    log_string(log, "kind", share->is_event ? "event" : "memory");
    log_hex(log, "digest", share->digest);
    log_number_or_null(log, "size", (int64_t)share->size, share->size);
    log_step(log, "begun", &share->begun);
    log_step(log, "used", &share->used);
    log_step(log, "ended", &share->ended);
    if (share->ended.call)
        log_number(log, "ended_by", share->ended_by);
    if (share->at_exit)
        log_flag(log, "at_exit", true);
    if (share->forgotten)
        log_flag(log, "forgotten", true);
    if (share->before_gap)
        log_flag(log, "before_gap", true);
    if (share->latest)
        log_flag(log, "latest", true);
    log_end(log);
    share->logged = true;
    share->use_logged_at = share->used.time;
}

static struct share *take(struct share_list *list, struct share *share) {
    DL_DELETE(list->first, share);
    list->count--;
    return share;
}

static void put(struct share_list *list, struct share *share) {
    DL_PREPEND(list->first, share);
    list->count++;
}

static void retire(struct model *model, struct share *share) {
    struct share_list *ended = &model->ipc->ended;
    put(ended, take(list_of(model, share), share));
    count_in_filter(model->ipc, share, -1);
    follow_what_matters(model);
    if (share->logged)
        log_share(model, share);
    if (ended->count > MAX_ENDED)
        memory_put(take(ended, ended->first->prev), sizeof *share);
}

struct share *share_find(struct model *model, enum share_side side, bool is_event,
                         uintptr_t handle) {
    if (!share_may_exist(model, side, is_event, handle))
        return NULL;
    struct share_list *list = &model->ipc->live[side][is_event];
    for (struct share *share = list->first; share; share = share->next) {
        if (handle == share->start || handle - share->start < share->size) {
            put(list, take(list, share));
            return share;
        }
    }
    return NULL;
}

void share_begin(struct model *model, const struct share *share) {
    struct share *added = share_find(model, share->side, share->is_event, share->start);
    if (added && added->digest == share->digest) {
        added->openings++;
        return;
    }
    if (added) { /* its end went unseen */
        added->forgotten = true;
        retire(model, added);
    }
    if (!model->ipc)
        __atomic_store_n(&model->ipc, memory_get(sizeof *model->ipc), __ATOMIC_RELEASE);
    if (!model->ipc || !(added = memory_get(sizeof *added))) {
        model_out_of_memory(model);
        return;
    }
    struct share_list *list = list_of(model, share);
    if (list->count == MAX_LIVE) {
        list->first->prev->forgotten = true;
        retire(model, list->first->prev);
    }
    *added = *share;
    added->id = ++model->ipc->last_id;
    added->openings = 1;
    put(list, added);
    count_in_filter(model->ipc, added, +1);
    follow_what_matters(model);
    if (list->logged < LOGGED_AT_ONCE) {
        added->before_gap = ++list->logged == LOGGED_AT_ONCE;
        log_share(model, added);
    }
}

const struct share *share_exported_as(const struct model *model, uint64_t digest) {
    const struct ipc *ipc = model->ipc;
    if (!ipc)
        return NULL;
    const struct share *lists[] = {ipc->live[SHARE_EXPORT][false].first,
                                   ipc->live[SHARE_EXPORT][true].first, ipc->ended.first};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const struct share *share = lists[i]; share; share = share->next)
            if (share->side == SHARE_EXPORT && share->digest == digest)
                return share;
    return NULL;
}

/* A process that is killed has logged a use from the later half of the share's life. */
void share_use(struct model *model, struct share *share, const struct event *used) {
    share->used = *used;
    if (share->logged &&
        used->time - share->begun.time > 2 * (share->use_logged_at - share->begun.time))
        log_share(model, share);
}

void share_end(struct model *model, struct share *share, const struct event *ended) {
    share->ended = *ended;
    share->ended_by = model->host.now();
    share->at_exit = model_is_exiting(model, ended);
    retire(model, share);
}

void shares_end_context(struct model *model, const struct context *context) {
    for (int side = 0; model->ipc && side < SHARE_SIDES; side++) {
        for (int is_event = 0; is_event < 2; is_event++) {
            struct share *share, *next;
            DL_FOREACH_SAFE (model->ipc->live[side][is_event].first, share, next)
                if (share->context == context->id)
                    share_end(model, share, &context->ended);
        }
    }
}

static void flush_list(struct model *model, const struct share_list *list) {
    bool gap = false;
    for (int is_event = 0; is_event < 2; is_event++)
        gap |= model->ipc->live[SHARE_EXPORT][is_event].logged == LOGGED_AT_ONCE;
    for (struct share *share = list->first; share; share = share->next) {
        share->latest = gap && share->side == SHARE_EXPORT;
        if (share->latest || !share->logged || share->use_logged_at != share->used.time)
            log_share(model, share);
    }
}

void shares_flush(struct model *model) {
    if (!model->ipc)
        return;
    flush_list(model, &model->ipc->ended);
    for (int side = 0; side < SHARE_SIDES; side++)
        for (int is_event = 0; is_event < 2; is_event++)
            flush_list(model, &model->ipc->live[side][is_event]);
}
