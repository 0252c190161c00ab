#include "lib/model/captures.h"

#include "lib/log/labels.h"
#include "lib/model/contexts.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"

enum {
    MAX_CAPTURED_EVENTS = 8192,
    FOLLOWED_IN_CAPTURE =
        CALL_WORK | CALL_RUNS | CALL_ORDERS | CALL_CALLS_BACK | CALL_FREES | CALL_HOLDS | CALL_WAITS
};

struct captured_event {
    UT_hash_handle hh;
    uintptr_t handle;
    uint32_t follows[MAX_CAPTURED_STREAMS];
};

static uint32_t context_of_stream(struct model *model, struct thread *thread, stream_key stream) {
    const struct resource *resource = resource_find(model, stream);
    const struct context *current = context_of_slot(model, thread_top(thread));
    return resource ? resource->context : current ? current->id : 0;
}

struct capture *capture_begin(struct model *model, struct thread *thread, stream_key stream,
                              enum capture_mode mode, const struct event *begun) {
    if (!model->captures)
        model->captures = memory_get(sizeof *model->captures);
    struct capture *capture = model->captures ? memory_get(sizeof *capture) : NULL;
    if (!capture) {
        model_out_of_memory(model);
        return NULL;
    }
    capture->context = context_of_stream(model, thread, stream);
    capture->mode = mode;
    capture->begun = *begun;
    capture->thread = thread;
    capture->streams[capture->stream_count++].key = stream;
    label_hold(begun->label, +1);
    DL_PREPEND(model->captures->open, capture);
    model_follow(model, FOLLOWER_capture, FOLLOWED_IN_CAPTURE);
    return capture;
}

void capture_close(struct model *model, struct capture *capture) {
    DL_DELETE(model->captures->open, capture);
    if (!model->captures->open)
        model_follow(model, FOLLOWER_capture, 0);
}

void capture_free(struct capture *capture) {
    if (!capture)
        return;
    struct captured_event *event = capture->events;
    HASH_CLEAR(hh, capture->events);
    for (struct captured_event *next; event; event = next) {
        next = event->hh.next;
        memory_put(event, sizeof *event);
    }
    label_hold(capture->begun.label, -1);
    memory_put(capture, sizeof *capture);
}

/* One that is ending belongs to the thread that ends it. */
static void drop(struct model *model, struct capture *capture) {
    if (capture->ending)
        return;
    capture_close(model, capture);
    capture_free(capture);
}

void captures_prune(struct model *model) {
    for (struct capture *capture = model->captures ? model->captures->open : NULL, *next; capture;
         capture = next) {
        const struct context *context = context_by_id(model, capture->context);
        next = capture->next;
        if (capture->context && (!context || context_has_ended(context)))
            drop(model, capture);
    }
}

/* Its stream count if it does not have the stream. */
static unsigned index_of(const struct capture *capture, stream_key stream) {
    unsigned index = 0;
    while (index < capture->stream_count && capture->streams[index].key != stream)
        index++;
    return index;
}

struct capture *capture_of_stream(const struct model *model, stream_key stream) {
    FOR_EACH_CAPTURE(model, capture)
    if (stream != NO_STREAM && index_of(capture, stream) < capture->stream_count)
        return capture;
    return NULL;
}

void captures_forget_stream(struct model *model, stream_key stream) {
    struct capture *capture = capture_of_stream(model, stream);
    if (capture && capture->streams[0].key == stream)
        drop(model, capture);
    else if (capture)
        capture->streams[index_of(capture, stream)].key = NO_STREAM;
}

static struct captured_event *find_event(const struct capture *capture, uintptr_t handle) {
    struct captured_event *event;
    HASH_FIND(hh, capture->events, &handle, sizeof handle, event);
    return event;
}

struct capture *capture_of_event(const struct model *model, uintptr_t event) {
    FOR_EACH_CAPTURE(model, capture)
    if (find_event(capture, event))
        return capture;
    return NULL;
}

void captures_forget_event(struct model *model, uintptr_t event) {
    FOR_EACH_CAPTURE(model, capture) {
        struct captured_event *found = find_event(capture, event);
        if (found) {
            HASH_DELETE(hh, capture->events, found);
            memory_put(found, sizeof *found);
        }
    }
}

stream_key call_stream_key(const struct thread *thread, const struct call *call,
                           const uintptr_t *arguments) {
    bool streamed = call->flags & CALL_RUNS; /* a blocking copy uses the default stream */
    uintptr_t stream = 0;
    for (unsigned i = 0; arguments && i < MAX_ROLES && call->roles[i].role; i++) {
        uintptr_t value = arguments[call->roles[i].index];
        enum role role = call->roles[i].role;
        if (role == ROLE_STREAM || role == ROLE_LAUNCH_CONFIG) {
            streamed = true;
            stream = role == ROLE_STREAM ? value : call_launch_stream(value);
        }
    }
    if (!streamed || stream > LAST_DEFAULT_STREAM)
        return stream;
    bool own = stream ? stream != LEGACY_STREAM : call->flags & CALL_PER_THREAD;
    return own ? (stream_key)thread : LEGACY_STREAM;
}

struct thread *capture_thread(const struct capture *capture) {
    struct thread *thread = capture->thread;
    return thread && thread->live && thread->who.tid == capture->begun.who.tid ? thread : NULL;
}

void capture_work(struct capture *capture, stream_key stream, const struct event *event) {
    unsigned index = index_of(capture, stream);
    struct captured_stream *worker = &capture->streams[index];
    worker->worked = *event;
    worker->follows[index] = worker->worked_at = ++capture->tick;
}

void capture_record(struct capture *capture, stream_key stream, uintptr_t event) {
    struct captured_event *added =
        HASH_COUNT(capture->events) < MAX_CAPTURED_EVENTS ? memory_get(sizeof *added) : NULL;
    if (added) {
        added->handle = event;
        memcpy(added->follows, capture->streams[index_of(capture, stream)].follows,
               sizeof added->follows);
        HASH_ADD(hh, capture->events, handle, sizeof event, added);
        if (HASH_HOLDS(hh, added))
            return;
        memory_put(added, sizeof *added);
    }
    capture->edges_unseen = true;
}

static bool follows_work(const struct capture *capture, unsigned follower, unsigned worker) {
    return capture->streams[follower].follows[worker] >= capture->streams[worker].worked_at;
}

void capture_wait(struct capture *capture, stream_key stream, uintptr_t event,
                  const struct event *wait) {
    unsigned index = index_of(capture, stream);
    const struct captured_event *recorded = find_event(capture, event);
    if (!recorded || index == MAX_CAPTURED_STREAMS) {
        capture->edges_unseen = true;
        return;
    }
    struct captured_stream *waiter = &capture->streams[index];
    if (index == capture->stream_count)
        capture->streams[capture->stream_count++].key = stream;
    if (index > 0 && follows_work(capture, 0, index)) {
        waiter->forked = *wait;
        waiter->follows[index] = waiter->forked_at = ++capture->tick;
    }
    for (unsigned i = 0; i < capture->stream_count; i++)
        if (waiter->follows[i] < recorded->follows[i])
            waiter->follows[i] = recorded->follows[i];
}

bool capture_fork_is_open(const struct capture *capture, unsigned index) {
    if (follows_work(capture, 0, index))
        return false;
    /* Work that follows it has a later tick, so two forks never excuse each other. */
    for (unsigned other = 1; other < capture->stream_count; other++)
        if (capture->streams[other].worked_at > capture->streams[index].worked_at &&
            follows_work(capture, other, index) && !follows_work(capture, 0, other))
            return false;
    return true;
}
