/* Follows the calls that begin and end a stream capture, and all work while one is open. */
#include "lib/track/captures.h"
#include "shim/host/clock.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/follow.h"

#include <time.h>

enum {
    BREAKER_WAIT_MILLISECONDS = 200
};

static bool name_starts(const struct call *call, const char *start) {
    return call->flags & CALL_CAPTURES && !strncmp(call->name, start, strlen(start));
}

static bool begins(const struct call *call) {
    return name_starts(call, "cuStreamBegin");
}

static bool ends(const struct call *call) {
    return name_starts(call, "cuStreamEnd");
}

static enum capture_mode mode_from(uintptr_t argument) {
    return (unsigned)argument <= CAPTURE_RELAXED ? (unsigned)argument : CAPTURE_GLOBAL;
}

static enum capture_mode mode_of_begin(const struct wrapped_call *wrapped) {
    switch (wrapped->entry) {
    case ENTRY_cuStreamBeginCapture_v2:
    case ENTRY_cuStreamBeginCapture_v2_ptsz:
    case ENTRY_cuStreamBeginRecaptureToGraph:
    case ENTRY_cuStreamBeginRecaptureToGraph_ptsz:
        return mode_from(wrapped->arguments[1]);
    case ENTRY_cuStreamBeginCaptureToGraph:
    case ENTRY_cuStreamBeginCaptureToGraph_ptsz:
        return mode_from(wrapped->arguments[5]);
    default:
        return CAPTURE_GLOBAL;
    }
}

static stream_key stream_of(const struct wrapped_call *wrapped) {
    return call_stream_key(wrapped->thread, wrapped->call, wrapped->arguments);
}

/* Before the driver is called, since another thread may break it before that call returns. */
static bool begin(const struct wrapped_call *wrapped) {
    struct guard guard;
    stream_key stream = stream_of(wrapped);
    stack_entry bound =
        call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_ALWAYS);
    if (stream == LEGACY_STREAM || !guard_begin_locked(&guard))
        return false;
    captures_prune(&model);
    const struct capture *open = capture_of_stream(&model, stream);
    struct event begun = call_site_event(wrapped->thread, wrapped->call, bound, clock_now());
    bool added = (!open || open->ending) &&
                 capture_begin(&model, wrapped->thread, stream, mode_of_begin(wrapped), &begun);
    guard_end_locked(&guard);
    return added;
}

static struct capture *claim_for_ending(stream_key stream) {
    lock();
    struct capture *capture = capture_of_stream(&model, stream);
    if (capture && capture->ending)
        capture = NULL;
    if (capture)
        capture->ending = true;
    unlock();
    return capture;
}

/* Before the driver is called, since another thread may be given the same handle at once. */
static void forget_handle(const struct call *call, uintptr_t handle) {
    if (!call_destroys_stream(call) && call->roles[0].role != ROLE_EVENT)
        return;
    lock();
    if (call_destroys_stream(call))
        captures_forget_stream(&model, handle > LAST_DEFAULT_STREAM ? handle : NO_STREAM);
    else
        captures_forget_event(&model, handle);
    unlock();
}

void capture_before(struct wrapped_call *wrapped) {
    const struct call *call = wrapped->call;
    if (wrapped->entry == ENTRY_cuThreadExchangeStreamCaptureMode)
        wrapped->memo[0] = wrapped->arguments[0] ? *(const unsigned *)wrapped->arguments[0] : 0;
    else if (begins(call))
        wrapped->memo[0] = begin(wrapped);
    else if (ends(call))
        wrapped->memo[0] = (uintptr_t)claim_for_ending(stream_of(wrapped));
    else if (call->flags & CALL_FREES)
        forget_handle(call, wrapped->arguments[0]);
}

static bool breaker_is_missing(const struct thread *self, stream_key stream) {
    lock();
    const struct capture *capture = capture_of_stream(&model, stream);
    bool missing = false;
    FOR_EACH_THREAD (&model, thread)
        missing |= capture && !capture->reported && thread != self && thread->live;
    unlock();
    return missing;
}

/* The thread that broke the capture may still be on its way from the driver to the model. */
static void wait_for_breaker(const struct wrapped_call *wrapped) {
    struct guard guard;
    if (!guard_begin(&guard))
        return;
    for (int i = 0;
         i < BREAKER_WAIT_MILLISECONDS && breaker_is_missing(wrapped->thread, stream_of(wrapped));
         i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    guard_end(&guard);
}

static void follow_work(const struct wrapped_call *wrapped, stream_key stream) {
    struct event event = {0};
    lock();
    if (track_capture_needs_stack(&model, wrapped->call, stream)) {
        unlock();
        stack_entry bound =
            call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_OFTEN);
        lock();
        event = call_site_event(wrapped->thread, wrapped->call, bound, TIME_UNKNOWN);
    }
    track_capture_call(&model, wrapped->call, wrapped->arguments, stream, &event);
    unlock();
}

void capture_after(struct wrapped_call *wrapped) {
    bool succeeded = wrapped->result == RESULT_SUCCESS;
    stream_key stream = stream_of(wrapped);
    if (wrapped->result == RESULT_STREAM_CAPTURE_INVALIDATED)
        wait_for_breaker(wrapped);
    if (wrapped->entry == ENTRY_cuThreadExchangeStreamCaptureMode) {
        if (succeeded)
            wrapped->thread->streams.capture_mode = mode_from(wrapped->memo[0]);
    } else if (begins(wrapped->call) || ends(wrapped->call)) {
        lock();
        if (wrapped->memo[0] && ends(wrapped->call))
            track_capture_end(&model, wrapped->thread, (struct capture *)wrapped->memo[0],
                              wrapped->result);
        else if (wrapped->memo[0] && !succeeded)
            captures_forget_stream(&model, stream);
        unlock();
    } else if (succeeded && stream != NO_STREAM) {
        follow_work(wrapped, stream);
    }
}
