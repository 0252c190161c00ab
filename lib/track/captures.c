#include "lib/track/captures.h"

#include "lib/checks/capture_checks.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

enum {
    EVENT_EXTERNAL = 1 /* CU_EVENT_RECORD_EXTERNAL and CU_EVENT_WAIT_EXTERNAL */
};

unsigned captures_open(struct model *model) {
    unsigned count = 0;
    captures_prune(model);
    FOR_EACH_CAPTURE(model, capture)
    count++;
    return count;
}

static bool is_named(const struct call *call, const char *name) {
    return !strcmp(call->name, name);
}

/* It has a stream and an event, in that order; a record has them the other way round. */
static bool is_stream_wait(const struct call *call) {
    return call->flags & CALL_ORDERS && call->roles[0].role == ROLE_STREAM;
}

static bool adds_node(const struct call *call) {
    return !(call->flags & (CALL_QUERY | CALL_ORDERS)) &&
           call->flags & (CALL_RUNS | CALL_CALLS_BACK | CALL_HOLDS);
}

bool track_capture_needs_stack(const struct model *model, const struct call *call,
                               stream_key stream) {
    const struct capture *capture = capture_of_stream(model, stream);
    if (capture && capture->streams[0].key == stream)
        return false;
    return is_stream_wait(call) || (capture && (adds_node(call) || call->flags & CALL_ORDERS));
}

static void track_order(struct model *model, const struct call *call, const uintptr_t *arguments,
                        stream_key stream, const struct event *event) {
    struct capture *capture = capture_of_stream(model, stream);
    bool waits = is_stream_wait(call);
    uintptr_t handle = arguments[waits ? 1 : 0];
    if ((waits || is_named(call, "cuEventRecordWithFlags")) && arguments[2] & EVENT_EXTERNAL) {
        if (capture)
            capture_work(capture, stream, event);
    } else if (waits) {
        struct capture *recorded = capture_of_event(model, handle);
        if (recorded)
            capture_wait(recorded, stream, handle, event);
    } else {
        captures_forget_event(model, handle);
        if (capture)
            capture_record(capture, stream, handle);
    }
}

void track_capture_call(struct model *model, const struct call *call, const uintptr_t *arguments,
                        stream_key stream, const struct event *event) {
    captures_prune(model);
    struct capture *capture = capture_of_stream(model, stream);
    if (call->flags & CALL_ORDERS)
        track_order(model, call, arguments, stream, event);
    else if (capture && adds_node(call))
        capture_work(capture, stream, event);
    else if (capture && call->flags & CALL_CAPTURES)
        capture->edges_unseen = true;
}

static void free_ended(struct thread *thread) {
    capture_free(thread->streams.ended);
    thread->streams.ended = NULL;
}

void track_capture_end(struct model *model, struct thread *thread, struct capture *capture,
                       int result) {
    capture->ending = false;
    if (result == RESULT_STREAM_CAPTURE_UNMATCHED || result == RESULT_NOT_PERMITTED ||
        result == RESULT_INVALID_VALUE)
        return;
    capture_close(model, capture);
    free_ended(thread);
    thread->streams.ended = capture;
    if (result == RESULT_SUCCESS)
        free_ended(thread);
}

/* After the capture's finding was closed. Only a new story wants to hear where it is noticed. */
static void remember_finding(struct model *model, const struct thread *thread,
                             struct capture *capture, bool noticed) {
    capture->reported = true;
    capture->finding = thread->last_finding;
    capture->notice_wanted = !noticed && capture->finding > model->captures->last_finding;
    if (capture->finding > model->captures->last_finding)
        model->captures->last_finding = capture->finding;
}

/* The finding went to disk when the capture broke, since programs abort right then. */
static void log_noticed(struct model *model, struct capture *capture,
                        const struct failure *failure) {
    struct log *log = &model->log;
    char detail[96];
    struct text text = text_in(detail, sizeof detail);
    text_format(&text, "it got %s (%d)", result_name(failure->result), failure->result);
    capture->notice_wanted = false;
    log_stack(log, LOG_FINDING, failure->event.stack);
    log_begin(log, LOG_FINDING, "sequel");
    log_number(log, "finding", capture->finding);
    log_string(log, "role", "noticed");
    log_event(log, &failure->event);
    log_string(log, "detail", detail);
    log_end(log);
}

/* The capture's finding explains this failure too. Its count stays that of the captures broken. */
static void attribute(struct thread *thread, const struct capture *capture) {
    thread->findings++;
    thread->last_finding = capture->finding;
}

/* The failure is a consequence: the capture was broken before this call. */
static void notice(struct model *model, struct thread *thread, struct capture *capture,
                   const struct failure *failure) {
    if (capture->reported) {
        if (capture->notice_wanted)
            log_noticed(model, capture, failure);
        attribute(thread, capture);
        return;
    }
    if (failure->result == RESULT_STREAM_CAPTURE_UNJOINED)
        report_capture_unjoined(model, capture, failure);
    else if (failure->result == RESULT_STREAM_CAPTURE_WRONG_THREAD)
        report_capture_wrong_thread(model, capture, failure);
    else
        report_capture_invalidated(model, capture, failure, false);
    remember_finding(model, thread, capture, true);
}

static bool is_consequence(int result) {
    return result == RESULT_STREAM_CAPTURE_INVALIDATED ||
           result == RESULT_STREAM_CAPTURE_UNJOINED || result == RESULT_STREAM_CAPTURE_WRONG_THREAD;
}

static bool is_refusal(int result) {
    return result >= RESULT_STREAM_CAPTURE_UNSUPPORTED &&
           result <= RESULT_STREAM_CAPTURE_WRONG_THREAD && !is_consequence(result);
}

/* What a failed call named, and the captures that those are part of. */
struct target {
    const struct thread *thread;
    const struct context *context;
    const struct capture *of_stream, *of_event;
};

static struct target target_of(struct model *model, struct thread *thread,
                               const struct failure *failure) {
    struct context *named =
        context_by_handle(model, inputs_first(&failure->inputs, HANDLE_CONTEXT));
    return (struct target){
        .thread = thread,
        .context = named ? named : context_of_slot(model, thread_top(thread)),
        .of_stream =
            capture_of_stream(model, call_stream_key(thread, failure->call, failure->arguments)),
        /* A record does not depend on where its event was recorded before. */
        .of_event = failure->call->flags & CALL_ORDERS && !is_stream_wait(failure->call)
                        ? NULL
                        : capture_of_event(model, inputs_first(&failure->inputs, HANDLE_EVENT))};
}

static bool waits_for_context(const struct call *call) {
    return is_named(call, "cuCtxSynchronize") ||
           (call->flags & CALL_ORDERS &&
            (call->roles[0].role == ROLE_CONTEXT || call->roles[0].role == ROLE_GREEN));
}

static enum breach breach_of(const struct target *target, const struct failure *failure) {
    switch (failure->result) {
    case RESULT_STREAM_CAPTURE_MERGE:
        return BREACH_MERGE;
    case RESULT_STREAM_CAPTURE_UNMATCHED:
        return BREACH_UNMATCHED;
    case RESULT_STREAM_CAPTURE_ISOLATION:
        return BREACH_ISOLATION;
    case RESULT_STREAM_CAPTURE_IMPLICIT:
        return BREACH_LEGACY;
    case RESULT_CAPTURED_EVENT:
        return BREACH_WAIT;
    case RESULT_STREAM_CAPTURE_UNSUPPORTED:
        if (target->of_stream || target->of_event)
            return failure->call->flags & (CALL_WAITS | CALL_BLOCKS) ? BREACH_WAIT
                                                                     : BREACH_UNSUPPORTED;
        return waits_for_context(failure->call) ? BREACH_WAIT : BREACH_UNSAFE;
    default:
        return BREACH_ERROR;
    }
}

/* The rule that cuda.h gives under cuThreadExchangeStreamCaptureMode. */
static bool mode_forbids(const struct capture *capture, const struct thread *thread) {
    enum capture_mode mode = thread->streams.capture_mode;
    if (mode == CAPTURE_RELAXED || capture->mode == CAPTURE_RELAXED)
        return false;
    return capture_thread(capture) == thread ||
           (mode == CAPTURE_GLOBAL && capture->mode == CAPTURE_GLOBAL);
}

static bool concerns(struct model *model, const struct capture *capture,
                     const struct target *target, enum breach breach) {
    if (target->of_stream || target->of_event || breach == BREACH_ERROR)
        return capture == target->of_stream ||
               (capture == target->of_event && breach != BREACH_ERROR);
    if (breach == BREACH_UNSAFE)
        return mode_forbids(capture, target->thread);
    const struct context *context = context_by_id(model, capture->context);
    return !context || !target->context || context == target->context ||
           context->primary == target->context->id;
}

/* The driver refuses these without harming the capture. */
static bool is_harmless(const struct failure *failure) {
    return is_named(failure->call, "cuStreamIsCapturing") ||
           is_named(failure->call, "cuStreamGetCaptureInfo") ||
           is_named(failure->call, "cuEventElapsedTime");
}

/* Any other failure on a captured stream is only a suspect, until the capture proves broken. A
 * capture that cannot begin on the legacy stream gets the same result as an unsafe call. */
static bool surely_invalidates(const struct failure *failure, enum breach breach) {
    return breach != BREACH_ERROR &&
           !(failure->call->flags & CALL_CAPTURES && breach == BREACH_UNSAFE);
}

static bool track_refusal(struct model *model, struct thread *thread,
                          const struct failure *failure) {
    if (is_harmless(failure))
        return is_refusal(failure->result) && call_is_probe(failure->call);
    struct target target = target_of(model, thread, failure);
    struct breaker breaker = {failure->event, failure->call->flags, failure->result,
                              breach_of(&target, failure)};
    unsigned concerned = 0;
    FOR_EACH_CAPTURE(model, capture)
    concerned += concerns(model, capture, &target, breaker.breach);
    /* Which of several captures has a blocking stream is not known. */
    bool certain = surely_invalidates(failure, breaker.breach) &&
                   (breaker.breach != BREACH_LEGACY || concerned == 1);
    bool explained = false;
    FOR_EACH_CAPTURE(model, capture) {
        if (!concerns(model, capture, &target, breaker.breach))
            continue;
        if (capture->reported && is_refusal(failure->result) && !explained) {
            attribute(thread, capture);
            explained = true;
        } else if (!capture->reported && certain) {
            capture->suspect = breaker;
            report_capture_invalidated(model, capture, NULL, true);
            remember_finding(model, thread, capture, false);
            explained = true;
        } else if (!capture->suspect.event.call) {
            capture->suspect = breaker;
        }
    }
    return explained;
}

/* The failed call's own capture. Failing that, the only one that it can be. */
static struct capture *capture_noticed(struct model *model, struct thread *thread,
                                       const struct failure *failure) {
    struct capture *capture =
        capture_of_stream(model, call_stream_key(thread, failure->call, failure->arguments));
    if (!capture)
        capture = capture_of_event(model, inputs_first(&failure->inputs, HANDLE_EVENT));
    return capture || captures_open(model) != 1 ? capture : model->captures->open;
}

bool track_capture_failure(struct model *model, struct thread *thread,
                           const struct failure *failure) {
    struct capture *ended = failure->call->flags & CALL_CAPTURES ? thread->streams.ended : NULL;
    bool explained = true;
    captures_prune(model);
    if (is_consequence(failure->result)) {
        struct capture *capture = ended ? ended : capture_noticed(model, thread, failure);
        if (capture)
            notice(model, thread, capture, failure);
        else
            report_capture_unseen(model, failure);
    } else {
        explained = track_refusal(model, thread, failure);
    }
    free_ended(thread);
    return explained;
}

void track_captures_thread_end(struct model *model, struct thread *thread) {
    free_ended(thread);
    captures_prune(model);
    FOR_EACH_CAPTURE(model, capture) {
        /* Any thread may end a relaxed capture, unless it is of this thread's own stream. */
        bool lost =
            capture->mode != CAPTURE_RELAXED || capture->streams[0].key == (stream_key)thread;
        if (capture_thread(capture) != thread || !lost || capture->reported)
            continue;
        report_capture_left_open(model, capture, SEVERITY_ERROR, "its thread");
        remember_finding(model, thread, capture, false);
    }
    captures_forget_stream(model, (stream_key)thread);
}

void track_captures_exit(struct model *model, const struct thread *thread) {
    captures_prune(model);
    FOR_EACH_CAPTURE(model, capture) {
        /* A thread that is still running may have been about to end it. */
        const struct thread *beginner = capture_thread(capture);
        if (!capture->reported)
            report_capture_left_open(
                model, capture, beginner && beginner != thread ? SEVERITY_NOTE : SEVERITY_WARNING,
                "the process");
    }
}
