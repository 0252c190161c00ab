#include "shim/wrap/exact.h"

#include "lib/model/captures.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"
#include "shim/driver/core_dump.h"
#include "shim/driver/driver.h"
#include "shim/driver/memory_queries.h"
#include "shim/host/clock.h"
#include "shim/session/session.h"

#include <unistd.h>

enum {
    MILLISECOND = 1000000,
    LOOK_EVERY = 2 * MILLISECOND,
    SHORTEST_DUMP = 20 * MILLISECOND, /* from a fault to its file; 60 ms is the least measured */
    LONGEST_KERNEL_WATCHED = 2000 * MILLISECOND,
    SPIN_FOR = MILLISECOND / 5,
    NAP_MICROSECONDS = 200,
    ERROR_PATIENCE = 5000 /* milliseconds */
};

/* Under the lock. Markers are read first: if there is no dump afterwards, they were true. */
static void look(struct launches *launches, int64_t now) {
    static uint64_t stamps[MAX_STREAMS];
    if (launches->markers.spoilt)
        return;
    progress_read_markers(&launches->progress, stamps);
    enum dump_state state = core_dump_state();
    if (state == DUMP_OFF || state == DUMP_NOT_YET) {
        progress_apply_markers(&launches->progress, stamps);
        launches->markers.seen_at = now;
        launches->markers.exact = true;
        return;
    }
    launches->markers.spoilt = true;
    launches->markers.exact &=
        state == DUMP_WRITTEN && now - launches->markers.seen_at < SHORTEST_DUMP;
}

static void look_if_due(struct launches *launches, int64_t now) {
    if (now - launches->markers.seen_at >= LOOK_EVERY)
        look(launches, now);
}

static bool has_ended(uint32_t id) {
    const struct context *context = context_by_id(&model, id);
    return !context || context->state == CONTEXT_ENDED;
}

/* Under the lock; NULL without memory. An earlier owner's markers are below every new stamp. */
static struct marker_block *take_block(struct launches *launches, uint32_t owner) {
    struct marker_block *block = launches->markers.blocks;
    while (block && !has_ended(block->owner))
        block = block->next;
    if (!block && (block = memory_get(sizeof *block)))
        LL_PREPEND(launches->markers.blocks, block);
    if (!block || (!block->words && !(block->words = memory_get(MARKERS_SIZE))))
        return NULL;
    block->owner = owner;
    block->on_device = 0;
    return block;
}

/* Memory of ours, so that it can be read after the context has died. Pinning it needs its context
 * current. While another thread pins it, launches go unmarked. */
static void give_markers(struct launches *launches, struct thread *thread,
                         struct stream_progress *home) {
    lock();
    struct context *current = context_of_slot(&model, thread_top(thread));
    const struct context *owner = current && current->id == RELAXED_LOAD(home->context)
                                      ? context_resource_owner(&model, current)
                                      : NULL;
    uint32_t id = owner ? owner->id : 0;
    struct marker_block *block = NULL;
    if (id)
        LL_SEARCH_SCALAR(launches->markers.blocks, block, owner, id);
    if (id && !block && !captures_any_open(&model) && (block = take_block(launches, id))) {
        unlock();
        uintptr_t on_device = pin_for_device(block->words, MARKERS_SIZE);
        lock();
        if (block->owner == id)
            block->on_device = on_device;
    }
    if (block && block->owner == id) {
        home->markers = block->words;
        RELAXED_STORE(home->markers_on_device, block->on_device);
    }
    unlock();
}

void exact_mark_launch(struct launches *launches, struct thread *thread,
                       struct launch_record *record) {
    struct progress *progress = &launches->progress;
    struct stream_progress *stream = RELAXED_LOAD(record->stream);
    struct stream_progress *home = RELAXED_LOAD(stream->home);
    struct guard guard;
    if (!guard_begin(&guard))
        return;
    if (!RELAXED_LOAD(home->markers_on_device))
        give_markers(launches, thread, home);
    uintptr_t markers = RELAXED_LOAD(home->markers_on_device);
    uint64_t stamp = progress_tick(progress);
    bool marked =
        markers &&
        !DRIVER_AS(ENTRY_cuStreamWriteValue32_v2, uintptr_t, uintptr_t, uint32_t, unsigned)(
            RELAXED_LOAD(stream->handle),
            markers + (size_t)(stream - progress->streams) * sizeof(uint32_t), (uint32_t)stamp, 0);
    int64_t now = clock_now();
    lock();
    record->marked = marked;
    if (marked)
        stream->last_marker = stamp;
    look_if_due(launches, now);
    guard_end_locked(&guard);
}

/* Under the lock: a number that changes as the awaited markers come, and is 0 once all have. */
static uint64_t markers_awaited(struct progress *progress, const struct wait *wait) {
    const struct stream_progress *home = RELAXED_LOAD(wait->stream->home);
    uint64_t awaited = 0;
    for (unsigned i = 1; i <= progress->stream_count; i++) {
        const struct stream_progress *stream = &progress->streams[i];
        bool included = stream == wait->stream ||
                        (RELAXED_LOAD(stream->home) == home && wait->scope != WAIT_STREAM &&
                         (wait->scope == WAIT_CONTEXT || RELAXED_LOAD(stream->blocking)));
        uint64_t marker = included ? progress_marker(progress, stream) : 0;
        if (included && !stream->ended_at && marker < stream->last_marker &&
            stream->last_marker < wait->below && stream->last_marker > progress_proved(stream))
            awaited += marker + 1;
    }
    return awaited;
}

void exact_before_wait(struct launches *launches, const struct call *call,
                       const struct wait *wait) {
    struct guard guard;
    if (!guard_begin(&guard))
        return;
    int64_t began = clock_now(), changed = began;
    for (uint64_t before = 0;;) {
        int64_t now = clock_now();
        lock();
        look_if_due(launches, now);
        uint64_t awaited = (call->flags & CALL_BLOCKS) && !launches->markers.spoilt &&
                                   !launches->killed.reported && !captures_any_open(&model)
                               ? markers_awaited(&launches->progress, wait)
                               : 0;
        unlock();
        changed = awaited == before ? changed : now;
        before = awaited;
        if (!awaited || now - changed > LONGEST_KERNEL_WATCHED)
            break;
        if (now - began > SPIN_FOR)
            usleep(NAP_MICROSECONDS);
    }
    guard_end(&guard);
}

static int ask_again(const struct call *call, const struct wait *wait, uintptr_t first_argument) {
    if (call->roles[0].role == ROLE_EVENT)
        return DRIVER_AS(ENTRY_cuEventQuery, uintptr_t)(first_argument);
    if (call->roles[0].role == ROLE_CONTEXT)
        return DRIVER_AS(ENTRY_cuCtxSynchronize_v2, uintptr_t)(first_argument);
    return DRIVER_AS(ENTRY_cuStreamQuery, uintptr_t)(RELAXED_LOAD(wait->stream->handle));
}

int exact_hidden_error(const struct call *call, const struct wait *wait, uintptr_t first_argument) {
    struct launches *launches = model.launches;
    struct guard guard;
    if (!guard_begin(&guard))
        return RESULT_SUCCESS;
    int result = RESULT_SUCCESS;
    lock();
    bool dumped = !launches->killed.reported && core_dump_state() == DUMP_WRITTEN;
    if (dumped)
        look(launches, clock_now());
    unlock();
    for (unsigned naps = 0; dumped && !result_is_sticky(result) && naps < ERROR_PATIENCE; naps++) {
        usleep(1000);
        result = ask_again(call, wait, first_argument);
    }
    guard_end(&guard);
    return !dumped || result_is_sticky(result) ? result : RESULT_LAUNCH_FAILED;
}

void exact_explain(struct failure *failure) {
    failure->core_dump = core_dump_name(&failure->no_dump);
    int64_t now = clock_now();
    lock();
    if (model.launches)
        look(model.launches, now);
    unlock();
}
