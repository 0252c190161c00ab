/* A process's memory and its threads' waits, as JSON. */
#include "tools/ctxsan/formats/json_parts.h"
#include "tools/ctxsan/report/waits.h"

enum {
    MAX_HOLDERS = 64
};

void json_plot(struct json *json, const struct memory_place *place) {
    json_open(json, "libraries", '[');
    for (size_t i = 0; i < place->libraries.count; i++)
        json_text(json, NULL, place->libraries.items[i]);
    json_close(json, ']');
    json_open(json, "points", '[');
    for (size_t i = 0; i < place->points.count; i++) {
        json_open(json, NULL, '[');
        json_number(json, NULL, place->points.items[i].time);
        for (size_t j = 0; j < place->libraries.count; j++)
            json_number(json, NULL, place->points.items[i].bytes[j]);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_sums(struct json *json, struct report *report, const struct memory_place *place) {
    struct memory_holders sums = memory_sums(report, place, SUM_BY_LIBRARY);
    json_open(json, "libraries", '[');
    for (size_t i = 0; i < sums.count; i++) {
        json_open_line(json, NULL, '{');
        json_text(json, "name", sums.items[i].library);
        json_number(json, "bytes", sums.items[i].bytes);
        json_number(json, "at_peak", sums.items[i].at_peak);
        json_close(json, '}');
    }
    json_close(json, ']');
    sums = memory_sums(report, place, SUM_BY_LINE);
    json_open(json, "holders", '[');
    for (size_t i = 0; i < sums.count && i < MAX_HOLDERS; i++) {
        const struct memory_holder *sum = &sums.items[i];
        json_open_line(json, NULL, '{');
        json_text(json, "library", sum->library);
        json_text(json, "kind", sum->kind);
        json_text(json, "call", sum->event.call);
        json_number(json, "context", sum->context);
        json_number(json, "bytes", sum->bytes);
        json_number(json, "count", sum->count);
        json_number(json, "at_peak", sum->at_peak);
        json_frame(json, "site", report, event_stack(report, &sum->event)->user_frame);
        json_flag(json, "reused", sum->event.reused);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_place(struct json *json, struct report *report,
                        const struct memory_place *place) {
    json_open(json, NULL, '{');
    json_text(json, "place",
              place->index == PLACE_PINNED    ? "pinned"
              : place->index == PLACE_MANAGED ? "managed"
                                              : "gpu");
    json_number(json, "device", place->index < MAX_DEVICES ? (int64_t)place->index : UNKNOWN);
    json_number(json, "bytes", place->bytes);
    json_number(json, "peak", place->peak);
    json_number(json, "peak_time", place->peak_time);
    if (place->real != UNKNOWN || place->why_no_real) {
        json_open_line(json, "nvml", '{');
        json_number(json, "process", place->real);
        json_number(json, "unaccounted", place->real - place->bytes);
        json_number(json, "used", place->gpu_used);
        json_number(json, "total", place->gpu_total);
        json_text(json, "missing", place->why_no_real);
        json_close(json, '}');
    }
    write_sums(json, report, place);
    json_open_line(json, "plot", '{');
    json_plot(json, place);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_call(struct json *json, struct report *report, const struct event *event) {
    const struct stack *stack = event_stack(report, event);
    json_text(json, "api_call", stack->api_call);
    json_frame(json, "site", report, stack->user_frame);
    json_flag(json, "reused", event->reused);
}

static void write_wait(struct json *json, struct report *report, const struct thread_state *state) {
    json_open(json, "wait", '{');
    json_text(json, "call", state->launching ? NULL : state->wait.call);
    json_number(json, "since", state->wait.time);
    json_number(json, "duration", state->waited);
    write_call(json, report, &state->wait);
    json_stack(json, "stack", report, event_stack(report, &state->wait));
    json_open(json, "launches", '[');
    for (size_t i = 0; i < state->awaited.count; i++) {
        const struct awaited_launch *launch = &state->awaited.items[i];
        json_open_line(json, NULL, '{');
        json_text(json, "kernel", launch->kernel);
        json_text(json, "call", launch->event.call);
        json_number(json, "count", launch->count);
        json_handle(json, "stream", launch->stream);
        json_number(json, "thread", launch->tid);
        write_call(json, report, &launch->event);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_flag(json, "more_launches", state->awaits_more);
    json_close(json, '}');
}

static void write_thread(struct json *json, struct report *report, const struct process *process,
                         const struct thread_state *state) {
    const struct context *context = current_context(process, state);
    json_open(json, NULL, '{');
    json_number(json, "tid", state->thread.tid);
    json_text(json, "name", state->thread.name);
    json_number(json, "context", context ? context->id : state->context);
    json_flag(json, "torn", state->torn);
    if (state->wait.call)
        write_wait(json, report, state);
    else
        json_null(json, "wait");
    json_close(json, '}');
}

static void write_published(struct json *json, struct report *report,
                            const struct process *process) {
    static const char *const sights[] = {[SIGHT_LIVE] = "live",
                                         [SIGHT_FINAL] = "final",
                                         [SIGHT_COPY] = "copy",
                                         [SIGHT_REMOTE] = "remote"};
    const struct memory_records *memory = process->memory;
    bool timed = memory->sight == SIGHT_LIVE || memory->sight == SIGHT_COPY;
    json_open(json, "published", '{');
    json_text(json, "sight", sights[memory->sight]);
    json_text(json, "missing", memory->why_unseen);
    json_number(json, "time", timed ? memory->seen_at - process->start : UNKNOWN);
    json_flag(json, "stopped", memory->stopped);
    json_flag(json, "partial", memory->partial);
    json_open(json, "threads", '[');
    for (size_t i = 0; i < memory->threads.count; i++)
        write_thread(json, report, process, memory->threads.items[i]);
    json_close(json, ']');
    json_close(json, '}');
}

void json_memory(struct json *json, struct report *report, const struct process *process) {
    const struct memory_records *memory = process->memory;
    json_open(json, "memory", '[');
    for (unsigned index = 0; memory && json_tells_holdings(json, report) && index < PLACE_COUNT;
         index++)
        if (memory_place_at(process, index))
            write_place(json, report, memory_place_at(process, index));
    json_close(json, ']');
    if (memory && (memory->sight != SIGHT_NONE || memory->why_unseen))
        write_published(json, report, process);
    else
        json_null(json, "published");
}
