#include "lib/model/awaited.h"

#include "lib/model/shadow_stack.h"

#define ALL_WORK UINT64_MAX

enum {
    MOST_STREAMS = 2 * RECENT,
    MOST_ROUNDS = 3
};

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
        if (!record || RELAXED_LOAD(record->stream) != stream || !launch_is_pending(record) ||
            RELAXED_LOAD(record->first_stamp) >= below || COMES_AGAIN(stream->recent, end, back))
            continue;
        rows[count] = row_of(record, stream);
        if (below != ALL_WORK && RELAXED_LOAD(record->stamp) >= below && rows[count].count > 1)
            rows[count].count = 0;
        count++;
    }
    return count;
}

/* Each stream once, with the highest stamp that is waited for. */
struct awaited_streams {
    unsigned count;
    struct wait items[MOST_STREAMS];
};

/* Returns whether that is more than was waited for already. */
static bool await(struct awaited_streams *streams, struct stream_progress *stream, uint64_t below) {
    unsigned at = 0;
    while (at < streams->count && streams->items[at].stream != stream)
        at++;
    if (at == MOST_STREAMS || (at < streams->count && streams->items[at].below >= below))
        return false;
    streams->count += at == streams->count;
    streams->items[at] = (struct wait){stream, below, WAIT_STREAM};
    return true;
}

/* A stream that waits for an event waits for what came before the event's record, and so on. */
static void await_dependencies(struct progress *progress, struct awaited_streams *streams) {
    bool grew = true;
    for (unsigned round = 0; grew && round < MOST_ROUNDS; round++) {
        grew = false;
        for (unsigned i = 0; i < streams->count; i++) {
            const struct wait *wait = &streams->items[i];
            if (RELAXED_LOAD(wait->stream->latest_dependency) < progress_proved(wait->stream))
                continue;
            for (unsigned slot = 0; slot < MAX_DEPENDENCIES; slot++) {
                struct wait on = progress_dependency(progress, wait->stream, slot, wait->below);
                if (on.stream && on.below > progress_proved(on.stream))
                    grew |= await(streams, on.stream, on.below);
            }
        }
    }
}

unsigned launches_awaited(struct model *model, struct thread *thread, const struct call *call,
                          const uintptr_t *arguments, struct launch_row *rows, unsigned most) {
    struct launches *launches = model->launches;
    struct wait wait =
        launches ? wait_of_call(launches, thread, call, arguments) : (struct wait){0};
    if (!wait.stream || (wait.below && wait.below <= progress_proved(wait.stream)))
        return 0;
    struct awaited_streams streams;
    streams.count = 0;
    await(&streams, wait.stream, wait.below ? wait.below : ALL_WORK);
    const struct stream_progress *home = RELAXED_LOAD(wait.stream->home);
    unsigned end = RELAXED_LOAD(home->busy_count), count = 0;
    for (unsigned back = 1; wait.scope != WAIT_STREAM && back <= RECENT; back++) {
        struct stream_progress *other = RELAXED_LOAD(home->busy[(end - back) % RECENT]);
        if (other && RELAXED_LOAD(other->home) == home &&
            (wait.scope == WAIT_CONTEXT || RELAXED_LOAD(other->blocking)))
            await(&streams, other, ALL_WORK);
    }
    await_dependencies(&launches->progress, &streams);
    for (unsigned i = 0; i < streams.count; i++)
        count +=
            add_rows(streams.items[i].stream, streams.items[i].below, rows + count, most - count);
    return count;
}
