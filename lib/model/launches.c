#include "lib/model/launches.h"

#include "lib/log/labels.h"

enum {
    RECORDS_TRIED = 8,
    MOST_KEPT_BYTES = 32 << 20
};

struct kept_bytes {
    UT_hash_handle hh;
    char bytes[];
};

#define APPEND(ring, count, item)                    \
    do {                                             \
        unsigned at_ = RELAXED_LOAD(count);          \
        RELAXED_STORE((ring)[at_ % RECENT], (item)); \
        RELAXED_STORE(count, at_ + 1);               \
    } while (0)

void launch_become_pending(struct launch_record *record, uint64_t proved, uint64_t now,
                           uint64_t order, uint32_t label) {
    struct stream_progress *stream = RELAXED_LOAD(record->stream);
    uint64_t latest = RELAXED_LOAD(stream->latest);
    RELAXED_STORE(record->first_stamp, now);
    RELAXED_STORE(record->first_order, order);
    RELAXED_STORE(record->first_label, label);
    RELAXED_STORE(record->varied, false);
    APPEND(stream->recent, stream->recent_count, record);
    if (latest < proved) {
        struct stream_progress *home = RELAXED_LOAD(stream->home);
        unsigned last = (RELAXED_LOAD(home->busy_count) - 1) % RECENT;
        if (RELAXED_LOAD(home->busy[last]) != stream)
            APPEND(home->busy, home->busy_count, stream);
    }
}

void launch_refused(struct launch_record *record, uint64_t stamp) {
    RELAXED_STORE(record->count, RELAXED_LOAD(record->count) - 1);
    RELAXED_STORE(record->stamp, stamp);
}

struct launches *launches_of(struct model *model) {
    struct launches *launches = RELAXED_LOAD(model->launches);
    if (!launches && (launches = memory_get(sizeof *launches)))
        model->launches = launches;
    return launches;
}

/* A record whose launches are done is worth keeping only while they may come again. */
static struct launch_record *take_record(struct launch_history *history, bool folds) {
    struct launch_record *oldest = NULL;
    bool full = history->used == MAX_LAUNCH_RECORDS;
    for (unsigned i = 0; i < RECORDS_TRIED && i < history->used; i++) {
        struct launch_record *record = &history->records[history->hand++ % history->used];
        bool pending = launch_is_pending(record) && !RELAXED_LOAD(record->stream)->ended_at;
        if (!pending && (full || !folds || record->salt != history->salt))
            return record;
        if (!oldest || RELAXED_LOAD(record->order) < RELAXED_LOAD(oldest->order))
            oldest = record;
    }
    if (!full || !oldest)
        return &history->records[history->used++];
    struct stream_progress *stream = RELAXED_LOAD(oldest->stream);
    if (stream->launch_lost_at < RELAXED_LOAD(oldest->stamp))
        stream->launch_lost_at = RELAXED_LOAD(oldest->stamp);
    return oldest;
}

struct launch_record *launch_add(struct launches *launches, struct thread *thread, uint64_t key,
                                 struct stream_progress *stream) {
    if (!thread->launches && !(thread->launches = memory_get(sizeof *thread->launches)))
        return NULL;
    struct launch_history *history = thread->launches;
    history->salt = launch_salt(launches, thread);
    struct launch_record *record = take_record(history, key != 0);
    memory_put(record->arguments, record->argument_size);
    record->arguments = NULL;
    record->layout = NULL;
    record->argument_size = record->dead_pointer = record->live_pointer = 0;
    record->marked = false;
    record->salt = history->salt;
    record->who = thread->who;
    RELAXED_STORE(record->tid, thread->who.tid);
    RELAXED_STORE(record->count, 0);
    RELAXED_STORE(record->stream, stream);
    RELAXED_STORE(record->key, key);
    if (key) {
        uint16_t *ways = launch_ways(history, key);
        ways[1] = ways[0];
        ways[0] = (uint16_t)(record - history->records);
    }
    return record;
}

struct event launch_event(struct model *model, const struct thread *thread,
                          const struct launch_record *record) {
    struct event event = {.call = RELAXED_LOAD(record->call),
                          .time = TIME_UNKNOWN,
                          .who = thread->who.tid == record->who.tid ? thread->who : record->who,
                          .stack = RELAXED_LOAD(record->stack),
                          .label = RELAXED_LOAD(record->label),
                          .reused = RELAXED_LOAD(record->reused)};
    if (!event.stack && record->known &&
        stack_cache_still_has(&thread->known, record->known_serial))
        event.stack = entry_stack(known_stack_entry(model->stacks, record->known, false));
    return event;
}

const void *launches_keep(struct launches *launches, const void *bytes, size_t size) {
    struct kept_bytes *kept;
    HASH_FIND(hh, launches->kept, bytes, size, kept);
    if (kept)
        return kept->bytes;
    if (launches->kept_size > MOST_KEPT_BYTES || !(kept = memory_get(sizeof *kept + size)))
        return NULL;
    launches->kept_size += sizeof *kept + size;
    memcpy(kept->bytes, bytes, size);
    HASH_ADD_KEYPTR(hh, launches->kept, kept->bytes, size, kept);
    return kept->bytes;
}

void launches_end_context(struct model *model, const struct context *context) {
    struct launches *launches = RELAXED_LOAD(model->launches);
    if (!launches)
        return;
    progress_end_context(&launches->progress, context);
    launches->unloads++;
    launches->killed.context_ended = true;
}

void launches_keep_labels(struct model *model) {
    FOR_EACH_THREAD (model, thread) {
        for (unsigned i = 0; thread->launches && i < thread->launches->used; i++) {
            const struct launch_record *record = &thread->launches->records[i];
            if (launch_is_pending(record)) {
                label_keep(RELAXED_LOAD(record->first_label));
                label_keep(RELAXED_LOAD(record->label));
            }
        }
    }
}
