#include "lib/model/suspects.h"

uint64_t launches_newest_stamp(struct model *model) {
    const struct progress *progress = &launches_of(model)->progress;
    uint64_t newest = 0;
    for (unsigned i = 1; i <= progress->stream_count; i++)
        if (RELAXED_LOAD(progress->streams[i].latest) > newest)
            newest = RELAXED_LOAD(progress->streams[i].latest);
    return newest;
}

/* PyTorch runs a backward pass on a thread of its own, which has no Python frames, while the caller
 * of backward() waits. That caller's are put behind the native ones. */
static uint32_t stack_for_backward(struct model *model, uint32_t native, uint32_t backward) {
    static const struct frame *frames[4 * MAX_STACK_DEPTH];
    const struct stack *inner = stacks_find(model->stacks, native);
    const struct stack *outer = stacks_find(model->stacks, backward);
    if (!inner || !outer)
        return 0;
    unsigned count = inner->count;
    while (count > 1 && inner->frames[count - 1]->module &&
           inner->frames[count - 1]->module->origin == ORIGIN_SYSTEM)
        count--;
    memcpy(frames, inner->frames, count * sizeof *frames);
    for (unsigned i = 0; i < outer->count; i++)
        if (outer->frames[i]->function)
            frames[count++] = outer->frames[i];
    const struct stack *joined = stacks_add(model->stacks, frames, count);
    return joined ? joined->id : 0;
}

static struct suspect describe(struct model *model, struct thread *thread,
                               struct launch_record *record) {
    struct suspect suspect = {.record = record,
                              .launched = launch_event(model, thread, record),
                              .count = RELAXED_LOAD(record->count),
                              .first_stamp = RELAXED_LOAD(record->first_stamp),
                              .first_order = RELAXED_LOAD(record->first_order)};
    if (record->dead_pointer_at >= suspect.first_order)
        suspect.dead_pointer = record->dead_pointer;
    uint32_t joined = launch_thread_is_autograd(&suspect.launched.who) &&
                              launches_of(model)->backward_thread != UINT64_MAX
                          ? stack_for_backward(model, suspect.launched.stack, record->backward)
                          : 0;
    suspect.launched.stack = joined ? joined : suspect.launched.stack;
    suspect.for_backward = joined;
    return suspect;
}

static void fold_into(struct suspect *kept, const struct suspect *other) {
    kept->count += other->count;
    if (other->dead_pointer)
        kept->dead_pointer = other->dead_pointer;
    if (other->first_stamp < kept->first_stamp ||
        (other->first_stamp == kept->first_stamp && other->first_order < kept->first_order)) {
        kept->first_stamp = other->first_stamp;
        kept->first_order = other->first_order;
    }
    if (RELAXED_LOAD(other->record->stamp) > RELAXED_LOAD(kept->record->stamp)) {
        kept->record = other->record;
        kept->launched = other->launched;
    }
}

static void add(struct suspects *suspects, const struct suspect *found) {
    const struct launch_record *record = found->record;
    const uint64_t common[] = {
        found->launched.stack,
        found->launched.label,
        (uintptr_t)suspect_kernel(found),
        (uintptr_t)found->launched.call,
        (uintptr_t)found->in_graph,
        (uintptr_t)RELAXED_LOAD(record->stream),
        record->arguments ? hash_bytes(record->arguments, record->argument_size) : 0};
    uint64_t key = hash_bytes(common, sizeof common);
    struct suspect *suspect;
    HASH_FIND(hh, suspects->by_key, &key, sizeof key, suspect);
    if (suspect) {
        fold_into(suspect, found);
        return;
    }
    if (!(suspect = memory_get(sizeof *suspect))) {
        suspects->overflowed = true;
        return;
    }
    *suspect = *found;
    suspect->key = key;
    HASH_ADD(hh, suspects->by_key, key, sizeof key, suspect);
    DL_APPEND(suspects->list, suspect);
    suspects->count++;
}

/* A graph whose kernels are not known is a suspect itself. */
static void add_launch(struct model *model, struct suspects *suspects, struct suspect found) {
    uint64_t launches = found.count;
    const struct graph_kernels *list = NULL;
    while (found.record->exec && (list = graph_next_launched(model, found.record, list))) {
        suspects->overflowed |= list->incomplete;
        for (const struct graph_kernel *kernel = list->kernels; kernel; kernel = kernel->hh.next) {
            found.in_graph = kernel;
            found.count = launches * kernel->count;
            add(suspects, &found);
        }
    }
    if (!found.in_graph)
        add(suspects, &found);
}

static void add_record(struct model *model, struct suspects *suspects, struct thread *thread,
                       struct launch_record *record) {
    struct suspect found = describe(model, thread, record);
    uint32_t first_label = RELAXED_LOAD(record->first_label);
    if (first_label != found.launched.label && found.count > 1) {
        struct suspect first = found;
        first.launched.label = first_label;
        first.count = 1;
        found.count--;
        add_launch(model, suspects, first);
    }
    add_launch(model, suspects, found);
}

/* A launch cannot start before the marker of its thread's previous one on that stream is written.
 * Notes the earliest such launch of each stream. */
static void find_first_marked(const struct launches *launches, const struct launch_history *history,
                              uint64_t first[MAX_STREAMS]) {
    const struct progress *progress = &launches->progress;
    memset(first, 0xff, (progress->stream_count + 1) * sizeof *first);
    for (unsigned i = 0; launches->markers.exact && i < history->used; i++) {
        const struct launch_record *record = &history->records[i];
        if (!record->marked || !launch_is_pending(record))
            continue;
        uint64_t *earliest = &first[RELAXED_LOAD(record->stream) - progress->streams];
        if (RELAXED_LOAD(record->order) < *earliest)
            *earliest = RELAXED_LOAD(record->order);
    }
}

/* Every call fails after a fault, so what had ended before one succeeded is innocent. */
static bool is_cleared(const struct stream_progress *stream, uint64_t healthy_at) {
    return stream->ended_at && stream->ended_at <= healthy_at;
}

static int compare(uint64_t one, uint64_t other) {
    return (one > other) - (one < other);
}

static int by_first_launch(const struct suspect *one, const struct suspect *other) {
    int order = compare(!one->dead_pointer, !other->dead_pointer);
    bool same_thread = one->launched.who.tid == other->launched.who.tid;
    order = order || same_thread ? order : compare(one->first_stamp, other->first_stamp);
    return order ? order : compare(one->first_order, other->first_order);
}

void suspects_gather(struct model *model, struct suspects *suspects) {
    static uint64_t first_marked[MAX_STREAMS];
    struct progress *progress = &launches_of(model)->progress;
    uint64_t healthy_at = launches_newest_stamp(model);
    if (healthy_at < RELAXED_LOAD(progress->healthy_at))
        healthy_at = RELAXED_LOAD(progress->healthy_at);
    *suspects = (struct suspects){0};
    FOR_EACH_THREAD (model, thread) {
        if (!thread->launches)
            continue;
        find_first_marked(launches_of(model), thread->launches, first_marked);
        for (unsigned i = 0; i < thread->launches->used; i++) {
            struct launch_record *record = &thread->launches->records[i];
            const struct stream_progress *stream = RELAXED_LOAD(record->stream);
            if (launch_is_pending(record) && !is_cleared(stream, healthy_at) &&
                RELAXED_LOAD(record->order) <= first_marked[stream - progress->streams])
                add_record(model, suspects, thread, record);
        }
    }
    for (unsigned i = 1; i <= progress->stream_count; i++) {
        const struct stream_progress *stream = &progress->streams[i];
        suspects->overflowed |= !is_cleared(stream, healthy_at) &&
                                (stream->launch_lost_at >= progress_proved(stream) ||
                                 stream->stream_lost_at > RELAXED_LOAD(stream->all_proved));
    }
    HASH_CLEAR(hh, suspects->by_key);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it loses track inside utlist
    DL_SORT(suspects->list, by_first_launch);
}

static int newest_first(const struct suspect *one, const struct suspect *other) {
    int order = compare(!one->dead_pointer, !other->dead_pointer);
    order = order ? order
                  : compare(RELAXED_LOAD(other->record->stamp), RELAXED_LOAD(one->record->stamp));
    return order ? order
                 : compare(RELAXED_LOAD(other->record->order), RELAXED_LOAD(one->record->order));
}

void suspects_keep_newest(struct suspects *suspects, unsigned most, size_t most_bytes) {
    struct suspect *suspect, *next;
    size_t bytes = 0;
    suspects->count = 0;
    DL_SORT(suspects->list, newest_first);
    DL_FOREACH_SAFE (suspects->list, suspect, next) {
        bytes += suspect_kernel(suspect) ? strlen(suspect_kernel(suspect)) : 0;
        if (suspects->count < most && bytes <= most_bytes) {
            suspects->count++;
            continue;
        }
        suspects->overflowed = true;
        DL_DELETE(suspects->list, suspect);
        memory_put(suspect, sizeof *suspect);
    }
    DL_SORT(suspects->list, by_first_launch);
}

void suspects_free(struct suspects *suspects) {
    struct suspect *suspect, *next;
    DL_FOREACH_SAFE (suspects->list, suspect, next)
        memory_put(suspect, sizeof *suspect);
}
