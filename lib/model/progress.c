#include "lib/model/progress.h"

enum {
    MOST_DEPENDENCY_STEPS = 3
};

static void raise_to(_Atomic uint64_t *stamp, uint64_t value) {
    if (RELAXED_LOAD(*stamp) < value)
        RELAXED_STORE(*stamp, value);
}

static void mark_write(struct progress *progress, struct mark *mark, uint64_t key,
                       const struct wait *wait) {
    uint64_t value = wait->below << STREAM_BITS | (uint64_t)(wait->stream - progress->streams);
    RELAXED_STORE(mark->value, value);
    RELAXED_STORE(mark->check, key ^ hash_handle(value));
}

static struct wait mark_read(struct progress *progress, const struct mark *mark, uint64_t key) {
    uint64_t value = RELAXED_LOAD(mark->value);
    if (!value || (RELAXED_LOAD(mark->check) ^ hash_handle(value)) != key)
        return (struct wait){0};
    return (struct wait){&progress->streams[value % MAX_STREAMS], value >> STREAM_BITS,
                         WAIT_STREAM};
}

// NOLINTNEXTLINE(misc-no-recursion): `steps` bounds it
static void prove_stream(struct progress *progress, struct stream_progress *stream, uint64_t below,
                         unsigned steps) {
    uint64_t before = RELAXED_LOAD(stream->proved);
    if (before >= below)
        return;
    RELAXED_STORE(stream->proved, below);
    for (unsigned i = 0; steps && i < MAX_DEPENDENCIES; i++) {
        uint64_t since = RELAXED_LOAD(stream->dependencies[i].since);
        struct wait earlier = since >= before && since < below
                                  ? mark_read(progress, &stream->dependencies[i].on, since)
                                  : (struct wait){0};
        if (earlier.stream)
            prove_stream(progress, earlier.stream, earlier.below, steps - 1);
    }
}

void progress_prove(struct progress *progress, const struct wait *wait) {
    if (!wait->stream)
        return;
    struct stream_progress *home = RELAXED_LOAD(wait->stream->home);
    if (wait->scope == WAIT_CONTEXT)
        raise_to(&home->all_proved, wait->below);
    if (wait->scope == WAIT_BLOCKING_STREAMS)
        raise_to(&home->blocking_proved, wait->below);
    prove_stream(progress, wait->stream, wait->below, MOST_DEPENDENCY_STEPS);
    raise_to(&progress->healthy_at, wait->below);
}

static struct mark *mark_of_event(struct progress *progress, uintptr_t event) {
    return &progress->events[hash_handle(event) >> (64 - EVENT_MARK_BITS)];
}

/* The clock need not advance if all that the stream was given is in the past already. */
static uint64_t after_all_work(struct progress *progress, const struct stream_progress *stream) {
    uint64_t now = RELAXED_LOAD(progress->clock);
    return RELAXED_LOAD(stream->latest) < now && RELAXED_LOAD(stream->latest_dependency) < now
               ? now
               : progress_tick(progress);
}

void progress_record_event(struct progress *progress, uintptr_t event,
                           const struct stream_progress *stream) {
    struct mark *mark = mark_of_event(progress, event);
    if (stream)
        mark_write(progress, mark, event,
                   &(struct wait){.stream = &progress->streams[stream - progress->streams],
                                  .below = after_all_work(progress, stream)});
    else if (mark_read(progress, mark, event).stream)
        RELAXED_STORE(mark->value, 0);
}

struct wait progress_of_event(struct progress *progress, uintptr_t event) {
    return mark_read(progress, mark_of_event(progress, event), event);
}

void progress_depend(struct progress *progress, struct stream_progress *stream,
                     const struct wait *wait) {
    if (!wait->stream || wait->stream == stream)
        return;
    /* A later dependency on one stream takes the place of the earlier. */
    unsigned slot = 0;
    for (; slot < MAX_DEPENDENCIES; slot++)
        if (&progress->streams[RELAXED_LOAD(stream->dependencies[slot].on.value) % MAX_STREAMS] ==
            wait->stream)
            break;
    if (slot == MAX_DEPENDENCIES) {
        slot = RELAXED_LOAD(stream->dependency_count) % MAX_DEPENDENCIES;
        RELAXED_STORE(stream->dependency_count, slot + 1);
    }
    uint64_t since = RELAXED_LOAD(progress->clock);
    RELAXED_STORE(stream->latest_dependency, since);
    RELAXED_STORE(stream->dependencies[slot].since, since);
    mark_write(progress, &stream->dependencies[slot].on, since, wait);
}

struct wait progress_dependency(struct progress *progress, const struct stream_progress *stream,
                                unsigned slot, uint64_t below) {
    uint64_t since = RELAXED_LOAD(stream->dependencies[slot].since);
    return since >= progress_proved(stream) && since < below
               ? mark_read(progress, &stream->dependencies[slot].on, since)
               : (struct wait){0};
}

void progress_set_captured_graph(struct progress *progress, struct stream_progress *stream,
                                 uintptr_t graph) {
    progress->open_captures += (unsigned)(!!graph - !!stream->captured_graph);
    stream->captured_graph = graph;
}

static void retire(struct progress *progress, struct stream_progress *stream) {
    progress_set_captured_graph(progress, stream, 0);
    RELAXED_STORE(stream->key, 0);
    if (!stream->prev_spare)
        DL_APPEND2(progress->spare, stream, prev_spare, next_spare);
}

static bool is_done(const struct stream_progress *stream) {
    return stream->ended_at || RELAXED_LOAD(stream->latest) < progress_proved(stream);
}

/* When all are in use, as under threads that come and go with a default stream each, any will do
 * that is no home. */
static struct stream_progress *choose_any(struct progress *progress) {
    for (unsigned tries = 0; tries < MAX_STREAMS; tries++) {
        struct stream_progress *stream =
            &progress->streams[1 + progress_tick(progress) % (MAX_STREAMS - 1)];
        if (RELAXED_LOAD(stream->home) != stream && !stream->captured_graph) {
            retire(progress, stream);
            return stream;
        }
    }
    return NULL;
}

static struct stream_progress *take_record(struct progress *progress) {
    struct stream_progress *stream = progress->spare;
    if ((!stream || !is_done(stream)) && progress->stream_count < MAX_STREAMS - 1) {
        if (stream) { /* it goes to the back, so as not to hold up the others */
            DL_DELETE2(progress->spare, stream, prev_spare, next_spare);
            DL_APPEND2(progress->spare, stream, prev_spare, next_spare);
        }
        return &progress->streams[++progress->stream_count];
    }
    if (!stream && !(stream = choose_any(progress)))
        return NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see that the list holds it
    DL_DELETE2(progress->spare, stream, prev_spare, next_spare);
    stream->prev_spare = NULL;
    struct stream_progress *home = RELAXED_LOAD(stream->home);
    if (!is_done(stream) && home->stream_lost_at < RELAXED_LOAD(stream->latest))
        home->stream_lost_at = RELAXED_LOAD(stream->latest);
    if (!stream->ended_at)
        DL_DELETE(home->streams, stream);
    return stream;
}

static void publish(struct progress *progress, struct stream_progress *stream, uintptr_t key) {
    _Atomic uint16_t *ways = progress_ways(progress, key);
    unsigned way = 0;
    for (; way < STREAM_INDEX_WAYS - 1; way++) {
        uintptr_t other = RELAXED_LOAD(progress->streams[RELAXED_LOAD(ways[way])].key);
        if (!other || progress_ways(progress, other) != ways)
            break;
    }
    struct stream_progress *evicted = &progress->streams[RELAXED_LOAD(ways[way])];
    if (RELAXED_LOAD(evicted->key) && progress_ways(progress, RELAXED_LOAD(evicted->key)) == ways &&
        RELAXED_LOAD(evicted->home) != evicted)
        retire(progress, evicted);
    atomic_store_explicit(&stream->key, key, memory_order_release);
    RELAXED_STORE(ways[way], (uint16_t)(stream - progress->streams));
}

/* Whatever still refers to the record's last use is below its first stamp, and so proved. */
static struct stream_progress *begin(struct progress *progress, struct stream_progress *home,
                                     uint32_t context, uintptr_t handle, bool blocking) {
    struct stream_progress *stream = take_record(progress);
    if (!stream)
        return NULL;
    uint64_t now = progress_tick(progress);
    RELAXED_STORE(stream->serial, now);
    RELAXED_STORE(stream->proved, now);
    RELAXED_STORE(stream->home, home ? home : stream);
    RELAXED_STORE(stream->blocking, blocking);
    RELAXED_STORE(stream->context, context);
    RELAXED_STORE(stream->handle, handle);
    stream->ended_at = stream->launch_lost_at = stream->stream_lost_at = 0;
    stream->markers = NULL;
    RELAXED_STORE(stream->markers_on_device, 0);
    stream->streams = NULL;
    DL_APPEND(*(home ? &home->streams : &progress->homes), stream);
    return stream;
}

static struct stream_progress *find_home(struct progress *progress, const struct context *context) {
    struct stream_progress *home =
        progress_find(progress, progress_key_of_context(context->handle));
    if (!home || RELAXED_LOAD(home->context) != context->id)
        DL_SEARCH_SCALAR(progress->homes, home, context, context->id);
    return home;
}

struct stream_progress *progress_add(struct progress *progress, const struct context *context,
                                     uintptr_t key, uintptr_t handle, bool blocking) {
    struct stream_progress *home = find_home(progress, context);
    if (!home && !(home = begin(progress, NULL, context->id, STREAM_LEGACY, true)))
        return NULL;
    uintptr_t home_key = progress_key_of_context(context->handle);
    if (context->handle && progress_find(progress, home_key) != home)
        publish(progress, home, home_key);
    struct stream_progress *stream = progress_find(progress, key);
    if (!stream && (stream = begin(progress, home, context->id, handle, blocking)))
        publish(progress, stream, key);
    return stream;
}

void progress_destroy_stream(struct progress *progress, uintptr_t key) {
    struct stream_progress *stream =
        key > LAST_DEFAULT_STREAM ? progress_find(progress, key) : NULL;
    if (stream && RELAXED_LOAD(stream->home) != stream)
        retire(progress, stream);
}

/* An end proves nothing: a context that a kernel has killed can still be destroyed. */
void progress_end_context(struct progress *progress, const struct context *context) {
    struct stream_progress *home = find_home(progress, context), *stream;
    if (!home)
        return;
    home->ended_at = progress_tick(progress);
    DL_FOREACH (home->streams, stream) {
        stream->ended_at = home->ended_at;
        retire(progress, stream);
    }
    DL_DELETE(progress->homes, home);
    retire(progress, home);
}

uint64_t progress_marker(const struct progress *progress, const struct stream_progress *stream) {
    const uint32_t *markers = RELAXED_LOAD(stream->home)->markers;
    uint32_t marker =
        markers ? __atomic_load_n(&markers[stream - progress->streams], __ATOMIC_RELAXED) : 0;
    uint64_t now = RELAXED_LOAD(progress->clock), stamp = now - (uint32_t)((uint32_t)now - marker);
    return marker && stamp <= now ? stamp : 0;
}

void progress_read_markers(const struct progress *progress, uint64_t stamps[MAX_STREAMS]) {
    for (unsigned i = 1; i <= progress->stream_count; i++)
        stamps[i] = progress_marker(progress, &progress->streams[i]);
}

void progress_apply_markers(struct progress *progress, const uint64_t stamps[MAX_STREAMS]) {
    for (unsigned i = 1; i <= progress->stream_count; i++)
        raise_to(&progress->streams[i].proved, stamps[i]);
}
