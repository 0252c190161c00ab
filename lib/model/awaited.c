#include "lib/model/awaited.h"

#include "lib/model/shadow_stack.h"

static struct wait wait_of_queued(struct progress *progress, struct thread *thread,
                                  const struct call *call, const uintptr_t *arguments,
                                  uintptr_t context) {
    for (unsigned i = 0; i < MAX_ROLES; i++) {
        if (call->roles[i].role != ROLE_STREAM)
            continue;
        uintptr_t stream = stream_meant(arguments[call->roles[i].index], call->flags);
        return (struct wait){.stream =
                                 progress_find(progress, progress_key(thread, stream, context))};
    }
    return (struct wait){0};
}

struct wait wait_of_call(struct launches *launches, struct thread *thread, const struct call *call,
                         const uintptr_t *arguments) {
    struct progress *progress = &launches->progress;
    uintptr_t context = RELAXED_LOAD(thread_top(thread)->handle), stream = 0;
    enum role role = call->flags & CALL_WAITS ? call->roles[0].role : 0;
    if (role == ROLE_EVENT)
        return progress_of_event(progress, arguments[0]);
    if (role == ROLE_CONTEXT && arguments[0])
        context = arguments[0];
    if (!(call->flags & (CALL_WAITS | CALL_BLOCKS))) /* it may stall behind its own stream */
        return wait_of_queued(progress, thread, call, arguments, context);
    if (role != ROLE_STREAM && !(call->flags & CALL_RUNS))
        return (struct wait){progress_find(progress, progress_key_of_context(context)), 0,
                             WAIT_CONTEXT};
    stream = stream_meant(role == ROLE_STREAM ? arguments[0] : 0, call->flags);
    /* A wait or a copy on the legacy stream comes after the blocking streams' work. */
    return (struct wait){progress_find(progress, progress_key(thread, stream, context)), 0,
                         (call->flags & CALL_BLOCKS) && stream == STREAM_LEGACY
                             ? WAIT_BLOCKING_STREAMS
                             : WAIT_STREAM};
}

static struct launch_row row_of(const struct launch_record *record,
                                const struct stream_progress *stream) {
    struct launch_row row = {.event = {.call = RELAXED_LOAD(record->call),
                                       .time = TIME_UNKNOWN,
                                       .who = {.tid = RELAXED_LOAD(record->tid)},
                                       .stack = RELAXED_LOAD(record->stack),
                                       .label = RELAXED_LOAD(record->label),
                                       .reused = RELAXED_LOAD(record->reused)},
                             .kernel = RELAXED_LOAD(record->kernel),
                             .stream = RELAXED_LOAD(stream->handle),
                             .context = RELAXED_LOAD(stream->context),
                             .count = RELAXED_LOAD(record->count)};
    for (unsigned i = 0; i < 3; i++) {
        row.grid[i] = (uint32_t)(RELAXED_LOAD(record->dimensions[i]) >> 32);
        row.block[i] = (uint32_t)RELAXED_LOAD(record->dimensions[i]);
    }
    return row;
}

/* Whether the item `back` places before a ring's end is also nearer to its end. */
#define COMES_AGAIN(ring, end, back)                                   \
    ({                                                                 \
        bool again_ = false;                                           \
        for (unsigned i_ = 1; i_ < (back); i_++)                       \
            again_ |= RELAXED_LOAD((ring)[((end)-i_) % RECENT]) ==     \
                      RELAXED_LOAD((ring)[((end) - (back)) % RECENT]); \
        again_;                                                        \
    })

static unsigned add_rows(const struct stream_progress *stream, uint64_t below,
                         struct launch_row *rows, unsigned most) {
    unsigned count = 0, end = RELAXED_LOAD(stream->recent_count);
    if (RELAXED_LOAD(stream->latest) < progress_proved(stream))
        return 0;
    for (unsigned back = 1; back <= RECENT && count < most; back++) {
        const struct launch_record *record = RELAXED_LOAD(stream->recent[(end - back) % RECENT]);
        if (record && RELAXED_LOAD(record->stream) == stream && launch_is_pending(record) &&
            (!below || RELAXED_LOAD(record->first_stamp) < below) &&
            !COMES_AGAIN(stream->recent, end, back))
            rows[count++] = row_of(record, stream);
    }
    return count;
}

unsigned launches_awaited(struct model *model, struct thread *thread, const struct call *call,
                          const uintptr_t *arguments, struct launch_row *rows, unsigned most) {
    struct launches *launches = model->launches;
    struct wait wait =
        launches ? wait_of_call(launches, thread, call, arguments) : (struct wait){0};
    if (!wait.stream)
        return 0;
    unsigned count = add_rows(wait.stream, wait.below, rows, most);
    const struct stream_progress *home = RELAXED_LOAD(wait.stream->home);
    unsigned end = RELAXED_LOAD(home->busy_count);
    for (unsigned back = 1; wait.scope != WAIT_STREAM && back <= RECENT; back++) {
        const struct stream_progress *other = RELAXED_LOAD(home->busy[(end - back) % RECENT]);
        if (other && other != wait.stream && RELAXED_LOAD(other->home) == home &&
            (wait.scope == WAIT_CONTEXT || RELAXED_LOAD(other->blocking)) &&
            !COMES_AGAIN(home->busy, end, back))
            count += add_rows(other, 0, rows + count, most - count);
    }
    return count;
}
