/* How far each stream is known to have got. The GPU is never asked: all of it follows from the
 * program's own waits.
 *
 * There is one clock. A wait, a query or an event's record advances it before the driver's call,
 * and a launch reads it afterwards. So a wait that succeeds has proved every launch on its stream
 * whose stamp is below its own. Whatever is lost to a race or a full table leaves launches
 * unproved, and never the reverse. */
#pragma once

#include "lib/model/model.h"

enum {
    STREAM_BITS = 12,
    MAX_STREAMS = 1 << STREAM_BITS,
    STREAM_INDEX_SLOTS = 8 * MAX_STREAMS,
    STREAM_INDEX_WAYS = 4,
    EVENT_MARK_BITS = 15,
    MAX_DEPENDENCIES = 4,
    RECENT = 8,
    MARKERS_SIZE = MAX_STREAMS * sizeof(uint32_t)
};

enum {
    STREAM_LEGACY = 1,
    STREAM_PER_THREAD = 2
};

/* What a stream of 0 means to a call with these flags. */
static inline uintptr_t stream_meant(uintptr_t stream, unsigned flags) {
    return stream ? stream : flags & CALL_PER_THREAD ? STREAM_PER_THREAD : STREAM_LEGACY;
}

/* Two words that threads write without a lock. A mix of two writes reads as neither. */
struct mark {
    _Atomic uint64_t value, check;
};

struct stream_progress {
    _Atomic uintptr_t key;   /* from progress_key; 0 once it is destroyed */
    _Atomic uint64_t serial; /* no other stream has it */
    _Atomic uint64_t proved, latest, latest_dependency;
    struct stream_progress *_Atomic home; /* its context's legacy stream */
    _Atomic bool blocking;
    _Atomic unsigned recent_count, dependency_count;
    struct launch_record *_Atomic recent[RECENT];
    struct dependency {
        _Atomic uint64_t since;
        struct mark on;
    } dependencies[MAX_DEPENDENCIES];

    /* Of a home, for all of the context's streams. */
    _Atomic uint64_t all_proved, blocking_proved;
    _Atomic unsigned busy_count;
    struct stream_progress *_Atomic busy[RECENT];
    struct stream_progress *streams;
    uint64_t stream_lost_at;
    uint32_t *markers; /* where the GPU writes each stream's progress, for exact faults */
    _Atomic uintptr_t markers_on_device;

    /* These need the lock. */
    struct stream_progress *prev, *next;             /* among its home's streams, or the homes */
    struct stream_progress *prev_spare, *next_spare; /* among the destroyed */
    uint64_t ended_at, launch_lost_at, last_marker;
    _Atomic uint32_t context;
    _Atomic uintptr_t handle; /* as the program names it; 1 and 2 are the default streams */
    uintptr_t captured_graph; /* while a capture that began here is open */
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the clock has its own cache line
struct progress {
    _Alignas(64) _Atomic uint64_t clock;
    _Atomic uint64_t healthy_at; /* the stamp of a recent wait that succeeded */
    _Alignas(64) _Atomic unsigned open_captures;
    unsigned stream_count;
    struct stream_progress *homes, *spare;
    _Atomic uint16_t index[STREAM_INDEX_SLOTS];
    struct mark events[1 << EVENT_MARK_BITS];
    struct stream_progress streams[MAX_STREAMS]; /* the first is not used */
};

/* All of these are lock-free. */

static inline uintptr_t progress_key_of_context(uintptr_t context) {
    return context | 1;
}

/* `stream` is 1 or 2 for a default stream, never 0: unused records have that key. */
static inline uintptr_t progress_key(struct thread *thread, uintptr_t stream, uintptr_t context) {
    if (stream > LAST_DEFAULT_STREAM)
        return stream;
    return stream == STREAM_LEGACY ? progress_key_of_context(context)
                                   : hash_mix(context, thread->contexts.serial) | 1;
}

static inline _Atomic uint16_t *progress_ways(struct progress *progress, uintptr_t key) {
    return &progress->index[(hash_handle(key) >> 40) % (STREAM_INDEX_SLOTS / STREAM_INDEX_WAYS) *
                            STREAM_INDEX_WAYS];
}

static inline struct stream_progress *progress_find(struct progress *progress, uintptr_t key) {
    _Atomic uint16_t *ways = progress_ways(progress, key);
    for (unsigned i = 0; i < STREAM_INDEX_WAYS; i++) {
        struct stream_progress *stream = &progress->streams[RELAXED_LOAD(ways[i])];
        if (atomic_load_explicit(&stream->key, memory_order_acquire) == key)
            return stream;
    }
    return NULL;
}

static inline uint64_t progress_tick(struct progress *progress) {
    return atomic_fetch_add_explicit(&progress->clock, 1, memory_order_relaxed) + 1;
}

/* Launches with a stamp below this are done. */
static inline uint64_t progress_proved(const struct stream_progress *stream) {
    const struct stream_progress *home = RELAXED_LOAD(stream->home);
    uint64_t own = RELAXED_LOAD(stream->proved), all = RELAXED_LOAD(home->all_proved);
    uint64_t blocking = RELAXED_LOAD(stream->blocking) ? RELAXED_LOAD(home->blocking_proved) : 0;
    own = own > all ? own : all;
    return own > blocking ? own : blocking;
}

/* What a call waits for: a stream's launches below a stamp, and perhaps other streams' too. */
struct wait {
    struct stream_progress *stream; /* NULL: nothing that we know of */
    uint64_t below;
    enum wait_scope {
        WAIT_STREAM,
        WAIT_BLOCKING_STREAMS, /* as work on the legacy stream does */
        WAIT_CONTEXT
    } scope;
};

void progress_prove(struct progress *progress, const struct wait *wait);

/* A NULL stream says that the event no longer stands for anything that we know. */
void progress_record_event(struct progress *progress, uintptr_t event,
                           const struct stream_progress *stream);
struct wait progress_of_event(struct progress *progress, uintptr_t event);

/* Work queued on `stream` from now on comes after what `wait` is for. */
void progress_depend(struct progress *progress, struct stream_progress *stream,
                     const struct wait *wait);

/* What the stream's work below a stamp must wait for, by one of its MAX_DEPENDENCIES. */
struct wait progress_dependency(struct progress *progress, const struct stream_progress *stream,
                                unsigned slot, uint64_t below);

/* The rest need the lock. */

/* NULL when every record is some live context's. */
struct stream_progress *progress_add(struct progress *progress, const struct context *context,
                                     uintptr_t key, uintptr_t handle, bool blocking);
void progress_destroy_stream(struct progress *progress, uintptr_t key);
void progress_end_context(struct progress *progress, const struct context *context);
void progress_set_captured_graph(struct progress *progress, struct stream_progress *stream,
                                 uintptr_t graph);

/* A marker is the low half of a stamp, written by the GPU once it has done all before it. These
 * give whole stamps, or 0; the second, one for each stream. */
uint64_t progress_marker(const struct progress *progress, const struct stream_progress *stream);
void progress_read_markers(const struct progress *progress, uint64_t stamps[MAX_STREAMS]);
void progress_apply_markers(struct progress *progress, const uint64_t stamps[MAX_STREAMS]);
