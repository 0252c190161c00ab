/* Chrome trace JSON, laid out as torch.profiler lays out its own so that the two line up. */
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/memory.h"
#include "tools/ctxsan/report/source.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Kineto counts from the last multiple of this, three months, to keep doubles exact. */
    BASE_PERIOD_SECONDS = 7889238,
    /* Linux's IDs stay below this, so adding it gives tracks that no real thread has. */
    ID_LIMIT = 1 << 22
};

struct trace {
    struct json json;
    struct report *report;
    int64_t base;
    const struct process *process;
    int64_t pid;
    struct map named_threads;
};

static void write_microseconds(struct json *json, const char *key, int64_t nanoseconds) {
    char text[32];
    uint64_t size = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    snprintf(text, sizeof text, "%s%" PRIu64 ".%03" PRIu64, nanoseconds < 0 ? "-" : "", size / 1000,
             size % 1000);
    json_literal(json, key, text);
}

static void write_if_known(struct json *json, const char *key, const char *text) {
    if (text)
        json_text(json, key, text);
}

/* The caller may add members, and must then call begin_args and end_event. */
static void begin_event(struct trace *trace, const char *phase, const char *category,
                        const char *name, int64_t tid, int64_t time) {
    const struct process *process = trace->process;
    struct json *json = &trace->json;
    json_open_line(json, NULL, '{');
    json_text(json, "ph", phase);
    json_text(json, "cat", category);
    json_text(json, "name", name);
    json_number(json, "pid", trace->pid);
    json_number(json, "tid", tid < 0 ? 0 : tid);
    write_microseconds(json, "ts",
                       process->start - trace->base + process->cupti.clock_offset + time);
}

static void begin_args(struct trace *trace, const struct context *context) {
    struct json *json = &trace->json;
    json_open(json, "args", '{');
    if (!context)
        return;
    json_number(json, "context", real_cupti_id(trace->process, context->cupti_context));
    json_number(json, "device", context->device->ordinal);
    json_number(json, "driver_id", context->driver_id);
    json_number(json, "ctxsan_context", context->id);
}

static void end_event(struct trace *trace) {
    json_close(&trace->json, '}');
    json_close(&trace->json, '}');
}

static void write_name(struct trace *trace, const char *what, int64_t tid, const char *name) {
    begin_event(trace, "M", "ctxsan", what, tid, 0);
    begin_args(trace, NULL);
    json_text(&trace->json, "name", name);
    end_event(trace);
}

static void write_call(struct trace *trace, const struct context *context, const char *role,
                       const struct event *event, int64_t duration) {
    if (event->time == UNKNOWN)
        return;
    const int64_t key[] = {trace->pid, event->thread->tid};
    void **named = map_slot(&trace->named_threads, key, sizeof key);
    if (!*named)
        write_name(trace, "thread_name", event->thread->tid, describe_thread(event->thread));
    *named = trace;

    const struct frame *user_frame = event_stack(trace->report, event)->user_frame;
    begin_event(trace, duration == UNKNOWN ? "i" : "X", "call", event->call, event->thread->tid,
                event->time);
    if (duration != UNKNOWN)
        write_microseconds(&trace->json, "dur", duration);
    begin_args(trace, context);
    json_text(&trace->json, "role", role);
    json_text(&trace->json, "call", describe_call(trace->report, event));
    write_if_known(&trace->json, "label", event_label(event));
    json_text(&trace->json, "function", user_frame ? user_frame->function : NULL);
    json_text(&trace->json, "file", user_frame ? user_frame->file : NULL);
    json_number(&trace->json, "line", user_frame && user_frame->line ? user_frame->line : UNKNOWN);
    end_event(trace);
}

static void write_context(struct trace *trace, const struct context *context) {
    char name[64], id[64];
    snprintf(name, sizeof name, "%s context, GPU %d", context_kind_names[context->kind],
             context->device->ordinal);
    snprintf(id, sizeof id, "%zu.%" PRId64, trace->process->index, context->id);
    for (int end = 0; end <= 1; end++) {
        begin_event(trace, end ? "e" : "b", "context", name, context->began.thread->tid,
                    end ? context_finish(trace->process, context) : context_start(context));
        json_open(&trace->json, "id2", '{');
        json_text(&trace->json, "local", id);
        json_close(&trace->json, '}');
        begin_args(trace, context);
        json_handle(&trace->json, "handle", context->handle);
        end_event(trace);
    }
    write_call(trace, context, describe_beginning(context), &context->began,
               context->begin_duration);
    for (const struct step *step = context->history; step; step = step->next)
        write_call(trace, context, describe_step(context, step), &step->event,
                   step == context->end ? context->end_duration : UNKNOWN);
}

/* On a track of its own: these spans would cut across the thread's calls. */
static void write_current(struct trace *trace, const struct traced_thread *thread) {
    int64_t track = thread->thread.tid + ID_LIMIT;
    write_name(trace, "thread_name", track,
               pool_format("current on %s", describe_thread(&thread->thread)));
    for (size_t i = 0; i < thread->switches.count; i++) {
        const struct switch_record *now = &thread->switches.items[i];
        const struct context *context = id_table_find(&trace->process->contexts, now->context);
        if (!context)
            continue;
        int64_t until = i + 1 < thread->switches.count ? now[1].time : trace->process->last_time;
        char name[32];
        snprintf(name, sizeof name, "context #%" PRId64, context->id);
        begin_event(trace, "X", "current", name, track, now->time);
        write_microseconds(&trace->json, "dur", until > now->time ? until - now->time : 0);
        begin_args(trace, context);
        json_number(&trace->json, "depth", now->depth);
        end_event(trace);
    }
}

static void write_live_count(void *user, int64_t time, int64_t live) {
    struct trace *trace = user;
    begin_event(trace, "C", "context", "live contexts", 0, time);
    begin_args(trace, NULL);
    json_number(&trace->json, "contexts", live);
    end_event(trace);
}

/* A viewer stacks the members of one counter. */
static void write_memory(struct trace *trace, const struct memory_place *place) {
    const char *name = pool_format("bytes in %s", memory_place_name(place));
    for (size_t i = 0; i < place->points.count; i++) {
        begin_event(trace, "C", "memory", name, 0, place->points.items[i].time);
        begin_args(trace, NULL);
        for (size_t j = 0; j < place->libraries.count; j++)
            json_number(&trace->json, place->libraries.items[j], place->points.items[i].bytes[j]);
        end_event(trace);
    }
}

static void write_story(struct trace *trace, const struct finding *finding) {
    struct json *json = &trace->json;
    json_open(json, "story", '[');
    for (size_t i = 0; i < finding->events.count; i++) {
        const struct finding_event *event = &finding->events.items[i];
        const struct frame *frame = event_stack(trace->report, &event->event)->user_frame;
        const char *source =
            source_text(trace->report, event->process ? event->process : finding->process, frame);
        json_open(json, NULL, '{');
        json_text(json, "event", describe_event(trace->report, finding, i));
        json_text(json, "place", frame ? describe_place(trace->report, frame) : NULL);
        write_if_known(json, "source", source);
        write_if_known(json, "launch", describe_launch(trace->report, event));
        write_if_known(json, "detail", event->detail);
        write_if_known(json, "label", event_label(&event->event));
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "remarks", '[');
    for (size_t i = 0; i < finding->remarks.count; i++)
        json_text(json, NULL, finding->remarks.items[i]);
    json_close(json, ']');
    write_if_known(json, "driver_log", finding->driver_log);
    write_if_known(json, "help", finding->help);
}

/* The thread on which it came to light. */
static int64_t thread_of(const struct finding *finding) {
    for (size_t i = 0; i < finding->events.count; i++)
        if (!strcmp(finding->events.items[i].role, "noticed"))
            return finding->events.items[i].event.thread->tid;
    return finding->events.count ? finding->events.items[0].event.thread->tid : 0;
}

static void write_finding(struct trace *trace, const struct finding *finding) {
    int64_t tid = thread_of(finding);
    const char *role = finding->events.count ? finding->events.items[finding->cause].role : "";
    bool has_cause = strcmp(role, "suspect") != 0 && strcmp(role, "noticed") != 0;
    const struct frame *user_frame =
        has_cause ? finding_cause(trace->report, finding)->user_frame : NULL;
    begin_event(
        trace, "i", "finding",
        pool_format("%s[%s]", severity_names[finding->severity], finding_check_name(finding)), tid,
        finding->time == UNKNOWN ? 0 : finding->time);
    json_text(&trace->json, "s", "p");
    begin_args(trace, finding->contexts.count ? finding->contexts.items[0] : NULL);
    json_text(&trace->json, "message", finding->message);
    json_text(&trace->json, "cause", user_frame ? describe_place(trace->report, user_frame) : NULL);
    json_number(&trace->json, "count", (int64_t)finding->count);
    write_if_known(&trace->json, "error", finding->error);
    write_if_known(&trace->json, "label", finding_label(finding));
    write_story(trace, finding);
    end_event(trace);
}

static void write_process(struct trace *trace, const struct process *process) {
    write_name(trace, "process_name", 0, pool_format("ctxsan: %s", describe_process(process)));
    for (size_t i = 0; i < process->contexts.count; i++)
        write_context(trace, context_at(process, i));
    for (size_t i = 0; i < process->threads.count; i++)
        write_current(trace, process->threads.items[i]);
    process_count_live(process, write_live_count, trace);
    for (size_t i = 0; process->memory && i < process->memory->places.count; i++)
        write_memory(trace, process->memory->places.items[i]);
    for (size_t i = 0; i < trace->report->findings.count; i++) {
        const struct finding *finding = trace->report->findings.items[i];
        if (finding->process == process && (!finding->routine || report_wants_notes(trace->report)))
            write_finding(trace, finding);
    }
}

void format_trace(struct report *report, FILE *file) {
    const int64_t period = BASE_PERIOD_SECONDS * INT64_C(1000000000);
    struct trace trace = {
        .json.file = file, .report = report, .base = report->start / period * period};
    struct json *json = &trace.json;
    struct map pids = {0};
    json_open(json, NULL, '{');
    json_text(json, "displayTimeUnit", "ms");
    json_number(json, "baseTimeNanoseconds", trace.base);
    json_open(json, "ctxsanCaveats", '[');
    for (size_t i = 0; i < report->caveats.count; i++)
        json_text(json, NULL, report->caveats.items[i]->text);
    json_close(json, ']');
    json_open(json, "traceEvents", '[');
    for (size_t i = 0; i < report->processes.count; i++) {
        trace.process = report->processes.items[i];
        /* Two hosts may have the same PID. */
        void **taken = map_slot(&pids, &trace.process->pid, sizeof trace.process->pid);
        trace.pid = *taken || trace.process->pid < 0 ? ID_LIMIT + (int64_t)i : trace.process->pid;
        *taken = report;
        write_process(&trace, trace.process);
    }
    json_close(json, ']');
    json_close(json, '}');
}
