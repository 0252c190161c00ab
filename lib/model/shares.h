/* Memory and events that this process has exported or imported by an IPC handle. No process sees
 * both sides, so each logs its own, and the viewer joins them by the handle's digest.
 *
 * A share is logged whole, again whenever it changes. To keep the log flat, only the first few
 * hundred are logged as they happen; of the rest, those that are live or lately ended are at exit.
 */
#pragma once

#include "lib/model/model.h"

enum share_side {
    SHARE_EXPORT,
    SHARE_IMPORT,
    SHARE_SIDES
};

enum {
    SHARE_FILTER_SLOTS = 1 << 14,
    SHARE_GRAIN_BITS = 21
};

struct share {
    struct share *prev, *next;
    uint64_t id, digest;
    enum share_side side;
    bool is_event;
    uintptr_t start; /* an event's handle */
    size_t size;     /* 0 for an event */
    uint32_t context;
    unsigned openings;
    struct event begun, used,
        ended;        /* each is timed before its call, except an import's beginning */
    int64_t ended_by; /* when the call that ended it had returned */
    bool at_exit;     /* it ended in the clean-up of its process */
    bool forgotten, logged;
    bool before_gap; /* later shares of its kind may be missing from the log */
    bool latest;     /* logged at exit, with any later share of its handle */
    int64_t use_logged_at;
};

struct share_list {
    struct share *first; /* the one touched last */
    unsigned count, logged;
};

struct ipc {
    struct share_list live[SHARE_SIDES][2], ended; /* by is_event */
    uint64_t last_id;
    _Atomic uint16_t filter[SHARE_SIDES][SHARE_FILTER_SLOTS];
};

/* Fills in a copy of `share`. Exporting or opening the same thing again only counts. */
void share_begin(struct model *model, const struct share *share);
/* The live one that is this event, or holds this address. */
struct share *share_find(struct model *model, enum share_side side, bool is_event,
                         uintptr_t handle);
/* Live or lately ended. */
const struct share *share_exported_as(const struct model *model, uint64_t digest);
void share_use(struct model *model, struct share *share, const struct event *used);
void share_end(struct model *model, struct share *share, const struct event *ended);

void shares_end_context(struct model *model, const struct context *context);
void shares_flush(struct model *model);

static inline size_t share_slot(bool is_event, uintptr_t handle) {
    return (is_event ? hash_handle(handle) >> 32 : handle >> SHARE_GRAIN_BITS) % SHARE_FILTER_SLOTS;
}

/* Lock-free. False if share_find would find nothing. */
static inline bool share_may_exist(struct model *model, enum share_side side, bool is_event,
                                   uintptr_t handle) {
    struct ipc *ipc = __atomic_load_n(&model->ipc, __ATOMIC_ACQUIRE);
    return ipc && RELAXED_LOAD(ipc->filter[side][share_slot(is_event, handle)]);
}
