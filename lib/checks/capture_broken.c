#include "lib/checks/capture_checks.h"
#include "lib/findings/findings.h"
#include "lib/log/labels.h"
#include "lib/model/contexts.h"

static const char *const mode_names[] = {[CAPTURE_GLOBAL] = "global",
                                         [CAPTURE_THREAD_LOCAL] = "thread-local",
                                         [CAPTURE_RELAXED] = "relaxed"};

static const struct {
    const char *deed, *help;
} breaches[] = {
    [BREACH_UNSAFE] =
        {"", "make this call before the capture or after it. If it has nothing to do with the "
             "captured work, relaxed mode allows it (in PyTorch, capture_error_mode=\"relaxed\")"},
    [BREACH_WAIT] = {" by waiting for it",
                     "captured work does not run, so no capture mode lets anything wait for it or "
                     "read its results: do that after the graph is launched"},
    [BREACH_LEGACY] = {" by using the legacy default stream",
                       "no capture mode allows this while a blocking stream is captured: give the "
                       "call a stream, or capture one made with the non-blocking flag"},
    [BREACH_MERGE] = {" by waiting for another capture's event",
                      "two captures cannot be joined: begin one, and fork the other stream from it "
                      "with an event"},
    [BREACH_ISOLATION] = {" by waiting for an event from outside it",
                          "wait for that event before the capture begins, or record it inside, or "
                          "pass CU_EVENT_WAIT_EXTERNAL (cudaEventWaitExternal)"},
    [BREACH_UNMATCHED] = {" by ending it on a stream where it did not begin",
                          "join this stream to the first with an event, and end the capture there"},
    [BREACH_UNSUPPORTED] = {", which cannot record it",
                            "no capture mode allows this call on a captured stream: make it before "
                            "the capture or after it"},
    [BREACH_ERROR] =
        {" by failing on its stream",
         "work that fails on a captured stream invalidates the capture: mend that failure first"},
};

static const char LEFT_OPEN_HELP[] = "end the capture on every path, also after an exception; "
                                     "until then, other CUDA calls of the process fail";

static bool is_other_thread(const struct capture *capture, const struct event *event) {
    return event->who.tid != capture->begun.who.tid;
}

static const char *help_for(const struct capture *capture, const struct breaker *breaker) {
    if (breaker->breach == BREACH_UNSAFE && is_other_thread(capture, &breaker->event))
        return "global mode lets any thread break a capture: begin it in thread-local mode (in "
               "PyTorch, capture_error_mode=\"thread_local\"), or hold the other thread back until "
               "it ends";
    if (breaker->breach == BREACH_UNSAFE && breaker->flags & CALL_CLEANUP)
        return "free it before the capture or after it; if a garbage collector ran, collect first "
               "and turn it off meanwhile. Relaxed mode also allows this call";
    return breaches[breaker->breach].help;
}

static void add_begun(struct finding *finding, const struct capture *capture) {
    finding_add_event(finding, "begun", &capture->begun,
                      context_by_id(finding->model, capture->context));
    finding_detail(finding, "in %s mode", mode_names[capture->mode]);
    finding_field(finding, "\"capture_mode\":\"%s\"", mode_names[capture->mode]);
}

static void add_failed(struct finding *finding, const char *role, const struct event *event,
                       int result) {
    finding_add_event(finding, role, event, NULL);
    if (!finding->failure || finding->failure->result != result)
        finding_detail(finding, "it got %s (%d)", result_name(result), result);
}

static void blame_begun(struct finding *finding, const struct capture *capture) {
    add_begun(finding, capture);
    finding_blame(finding);
    finding_field(finding, "\"left_open\":true");
}

/* The test or request that began it is over, so whoever trips on it now is a victim. */
static bool outlived_its_label(const struct capture *capture) {
    const struct thread *thread = capture_thread(capture);
    return thread && !label_still_holds(capture->begun.label, RELAXED_LOAD(thread->label));
}

static void report_outlived(struct model *model, const struct capture *capture,
                            const struct failure *noticed) {
    const struct breaker *breaker = &capture->suspect;
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_CAPTURE_BROKEN, SEVERITY_ERROR, capture->begun.stack))
        return;
    blame_begun(&finding, capture);
    add_failed(&finding, "broken", &breaker->event, breaker->result);
    if (noticed)
        add_failed(&finding, "noticed", &noticed->event, noticed->result);
    finding_close(&finding, LEFT_OPEN_HELP,
                  "a stream capture was left open, and a later %s failed because of it",
                  noticed ? noticed->event.call : breaker->event.call);
}

static void report_breaker_unseen(struct model *model, const struct capture *capture,
                                  const struct failure *noticed) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_CAPTURE_BROKEN, SEVERITY_ERROR,
                      capture ? capture->begun.stack : noticed->event.stack))
        return;
    if (capture)
        add_begun(&finding, capture);
    add_failed(&finding, "noticed", &noticed->event, noticed->result);
    finding_remark(&finding, capture ? "no call that ctxsan sees was refused during the capture"
                                     : "where it began was not seen either");
    finding_close(&finding,
                  "run with CUDA_LOG_FILE=stderr to have the driver name each call that it refuses",
                  "a stream capture was broken, and ctxsan did not see the call that did it");
}

void report_capture_unseen(struct model *model, const struct failure *noticed) {
    report_breaker_unseen(model, NULL, noticed);
}

static void report_breaker(struct model *model, const struct capture *capture,
                           const struct failure *noticed, bool certain) {
    const struct breaker *breaker = &capture->suspect;
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_CAPTURE_BROKEN, SEVERITY_ERROR, breaker->event.stack))
        return;
    add_failed(&finding, certain ? "broken" : "probably broken", &breaker->event, breaker->result);
    add_begun(&finding, capture);
    if (noticed)
        add_failed(&finding, "noticed", &noticed->event, noticed->result);
    if (!certain)
        finding_remark(&finding, "this was the first call to fail during the capture, but not "
                                 "every such failure breaks one");
    finding_close(&finding, help_for(capture, breaker), "%s %sbroke %s stream capture%s",
                  breaker->event.call, certain ? "" : "probably ",
                  is_other_thread(capture, &breaker->event) ? "another thread's" : "a",
                  breaches[breaker->breach].deed);
}

void report_capture_invalidated(struct model *model, struct capture *capture,
                                const struct failure *noticed, bool certain) {
    if (outlived_its_label(capture))
        report_outlived(model, capture, noticed);
    else if (capture->suspect.event.call)
        report_breaker(model, capture, noticed, certain);
    else
        report_breaker_unseen(model, capture, noticed);
}

/* A stream that was joined, and then given more work, has no wait to blame. */
static bool was_joined_before(const struct capture *capture, unsigned index) {
    return capture->streams[0].follows[index] >= capture->streams[index].forked_at;
}

static void add_fork(struct finding *finding, const struct capture *capture, unsigned index) {
    const struct captured_stream *fork = &capture->streams[index];
    if (was_joined_before(capture, index)) {
        finding_add_event(finding, "unjoined work queued", &fork->worked, NULL);
        finding_detail(finding, "after its stream had been joined");
        return;
    }
    finding_add_event(finding, "forked", &fork->forked, NULL);
    finding_add_event(finding, "unjoined work queued", &fork->worked, NULL);
}

void report_capture_unjoined(struct model *model, struct capture *capture,
                             const struct failure *noticed) {
    unsigned open[MAX_CAPTURED_STREAMS], count = 0;
    for (unsigned i = 1; i < capture->stream_count; i++)
        if (capture_fork_is_open(capture, i))
            open[count++] = i;
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_CAPTURE_BROKEN, SEVERITY_ERROR,
                      count ? capture->streams[open[0]].forked.stack : capture->begun.stack))
        return;
    for (unsigned i = 0; i < count; i++)
        add_fork(&finding, capture, open[i]);
    add_begun(&finding, capture);
    add_failed(&finding, "noticed", &noticed->event, noticed->result);
    if (count && capture->edges_unseen)
        finding_remark(&finding, "ctxsan could not follow every dependency in this capture, so a "
                                 "fork shown here may have been joined");
    finding_close(&finding,
                  "before the capture ends, record an event on each forked stream after its last "
                  "work, and have the first stream wait for it",
                  !count ? "a stream capture ended with unjoined work, and ctxsan did not see which"
                  : count == 1
                      ? "a stream capture ended while a forked stream had not been joined"
                      : "a stream capture ended while several forked streams had not been joined");
}

void report_capture_wrong_thread(struct model *model, struct capture *capture,
                                 const struct failure *noticed) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_CAPTURE_BROKEN, SEVERITY_ERROR, capture->begun.stack))
        return;
    add_begun(&finding, capture);
    add_failed(&finding, "noticed", &noticed->event, noticed->result);
    finding_close(
        &finding,
        "end it on the thread that began it, or begin it in relaxed mode, which any thread may end",
        "a stream capture began on one thread, and %s was called on another", noticed->event.call);
}

void report_capture_left_open(struct model *model, struct capture *capture, enum severity severity,
                              const char *ended) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_CAPTURE_BROKEN, severity, capture->begun.stack))
        return;
    blame_begun(&finding, capture);
    finding_close(&finding, LEFT_OPEN_HELP, "a stream capture was still open when %s ended", ended);
}
