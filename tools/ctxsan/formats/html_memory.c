#include "tools/ctxsan/formats/html_memory.h"

#include "tools/ctxsan/formats/json_parts.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/waits.h"
#include "tools/ctxsan/symbols/names.h"

static void write_holders(struct json *json, struct report *report,
                          const struct memory_place *place) {
    struct memory_holders holders = memory_sums(report, place, SUM_BY_LINE);
    json_open(json, "holders", '[');
    for (size_t i = 0; i < holders.count; i++) {
        const struct memory_holder *holder = &holders.items[i];
        const struct frame *frame = event_stack(report, &holder->event)->user_frame;
        json_open(json, NULL, '{');
        json_text(json, "library", holder->library);
        json_text(json, "kind", holder->kind);
        json_number(json, "bytes", holder->bytes);
        json_number(json, "at_peak", holder->at_peak);
        json_text(json, "place", frame ? describe_place(report, frame) : NULL);
        json_text(json, "function", frame ? frame->function : NULL);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_memory(struct json *json, struct report *report,
                         const struct memory_place *place) {
    json_open(json, NULL, '{');
    json_text(json, "name", memory_place_name(place));
    json_number(json, "peak", place->peak);
    json_plot(json, place);
    write_holders(json, report, place);
    json_close(json, '}');
}

static const char *place_of(struct report *report, const struct event *event) {
    const struct frame *frame = event_stack(report, event)->user_frame;
    return frame ? describe_place(report, frame) : NULL;
}

static void write_wait(struct json *json, struct report *report, const struct thread_state *state) {
    json_open(json, NULL, '{');
    json_text(json, "thread", describe_thread(&state->thread));
    json_text(json, "call", state->launching ? "a launch" : describe_call(report, &state->wait));
    json_number(json, "duration", state->waited);
    json_text(json, "place", place_of(report, &state->wait));
    json_open(json, "launches", '[');
    for (size_t i = 0; i < state->awaited.count; i++) {
        const struct awaited_launch *launch = &state->awaited.items[i];
        json_open(json, NULL, '{');
        json_text(json, "kernel",
                  launch->kernel ? short_name(launch->kernel, NAME_WIDTH) : launch->event.call);
        json_text(json, "place", place_of(report, &launch->event));
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void html_memory_members(struct json *json, struct report *report, const struct process *process) {
    json_open(json, "waits", '[');
    for (size_t i = 0; process->memory && i < process->memory->threads.count; i++)
        if (wait_is_long(process->memory->threads.items[i]))
            write_wait(json, report, process->memory->threads.items[i]);
    json_close(json, ']');
    json_open(json, "memory", '[');
    for (size_t i = 0; process->memory && i < process->memory->places.count; i++)
        write_memory(json, report, process->memory->places.items[i]);
    json_close(json, ']');
}
