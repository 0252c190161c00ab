#include "tools/ctxsan/formats/json_parts.h"

#include "tools/ctxsan/formats/text.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/source.h"
#include "tools/ctxsan/util/json_tree.h"

enum {
    EXCERPT_REACH = 3
};

static void frame_members(struct json *json, const struct report *report,
                          const struct frame *frame) {
    json_text(json, "function", frame->function);
    json_text(json, "file", frame->file);
    json_number(json, "line", frame->line ? frame->line : UNKNOWN);
    json_text(json, "module", frame->binary ? path_base(frame->binary->path) : NULL);
    if (frame->python)
        json_flag(json, "python", true);
    else
        json_handle(json, "offset", frame->offset);
    if (frame->inlined)
        json_flag(json, "inlined", true);
    if (frame->binary && frame->binary->state == BINARY_REBUILT)
        json_flag(json, "rebuilt", true);
    if (json->in_html)
        json_text(json, "place", describe_place(report, frame));
}

void json_frame(struct json *json, const char *key, const struct report *report,
                const struct frame *frame) {
    if (!frame) {
        json_null(json, key);
        return;
    }
    json_open_line(json, key, '{');
    frame_members(json, report, frame);
    json_close(json, '}');
}

void json_stack(struct json *json, const char *key, const struct report *report,
                const struct stack *stack) {
    static const char *const origins[] = {
        [ORIGIN_USER] = "user",       [ORIGIN_PACKAGE] = "package",
        [ORIGIN_NVIDIA] = "nvidia",   [ORIGIN_RUNTIME] = "runtime",
        [ORIGIN_BINDING] = "binding", [ORIGIN_INTERPRETER] = "interpreter",
        [ORIGIN_SYSTEM] = "system"};
    static const char *const views[] = {
        [VIEW_FOLDED] = "folded", [VIEW_SHOWN] = "shown", [VIEW_VIA] = "via"};
    json_open(json, key, '[');
    for (size_t i = 0; i < stack->entries.count; i++) {
        const struct stack_entry *entry = &stack->entries.items[i];
        json_open_line(json, NULL, '{');
        frame_members(json, report, entry->frame);
        json_text(json, "origin", origins[entry->origin]);
        if (json->in_html)
            json_text(json, "view", views[entry->view]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_excerpt(struct json *json, struct report *report, const struct process *process,
                          const struct frame *frame) {
    json_open(json, "excerpt", '[');
    for (int64_t step = -EXCERPT_REACH; frame && step <= EXCERPT_REACH; step++) {
        const char *text = source_line(report, process, frame, (int)(frame->line + step));
        if (!text)
            continue;
        json_open(json, NULL, '[');
        json_number(json, NULL, frame->line + step);
        json_text(json, NULL, text);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_texts(struct json *json, const char *key, const char *const *texts,
                        size_t count) {
    if (!count)
        return;
    json_open_line(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_text(json, NULL, texts[i]);
    json_close(json, ']');
}

void json_event(struct json *json, struct report *report, const struct process *process,
                const struct finding_event *event) {
    const struct stack *stack = event_stack(report, &event->event);
    json_open(json, NULL, '{');
    json_text(json, "role", event->role);
    json_text(json, "call", event->event.call);
    json_text(json, "api_call", stack->api_call);
    json_number(json, "context", event->context ? event->context->id : UNKNOWN);
    json_number(json, "thread", event->event.thread->tid);
    json_text(json, "thread_name", event->event.thread->name);
    json_handle(json, "pthread", event->event.thread->pthread);
    json_number(json, "time", event->event.time);
    json_flag(json, "reused", event->event.reused);
    if (event->process) {
        process = event->process;
        json_number(json, "process", (int64_t)process->index);
    }
    const struct labels *labels = event->event.labels;
    json_text(json, "label", event_label(&event->event));
    if (labels)
        write_texts(json, "labels", labels->all.items, labels->all.count);
    if (event->heading)
        json_text(json, "heading", event->heading);
    if (event->detail)
        json_text(json, "detail", event->detail);
    json_tree_members(json, event->extra);
    json_text(json, "library", stack->site ? stack->site->library : NULL);
    json_frame(json, "site", report, stack->user_frame);
    json_stack(json, "stack", report, stack);
    if (json->in_html)
        write_excerpt(json, report, process, stack->user_frame);
    json_close(json, '}');
}

static void write_resource(struct json *json, const struct process *process,
                           const struct resource *resource) {
    json_open_line(json, NULL, '{');
    json_text(json, "kind", resource->kind);
    json_handle(json, "handle", resource->handle);
    json_number(json, "context", resource->context);
    json_text(json, "library", resource->library);
    json_number(json, "size", resource->size);
    bool drivers = resource->cupti_source == intern("driver");
    json_number(json, "cupti_id",
                drivers ? resource->cupti_id : real_cupti_id(process, resource->cupti_id));
    if (resource->cupti_source)
        json_text(json, "source", resource->cupti_source);
    if (process_has_stand_in_cupti(process))
        json_number(json, "stand_in_id", resource->cupti_id);
    json_close(json, '}');
}

static void write_whereabouts(struct json *json, const struct process_list *processes) {
    json_open_line(json, "processes", '[');
    for (size_t i = 0; i < processes->count; i++)
        json_number(json, NULL, (int64_t)processes->items[i]->index);
    json_close(json, ']');
    json_open_line(json, "ranks", '[');
    for (size_t i = 0; i < processes->count; i++)
        if (!i || processes->items[i]->rank != processes->items[i - 1]->rank)
            if (processes->items[i]->rank != UNKNOWN)
                json_number(json, NULL, processes->items[i]->rank);
    json_close(json, ']');
}

/* The page shows the same phrases as the text report. */
static void write_phrases(struct json *json, struct report *report, const struct finding *finding) {
    json_text(json, "where", describe_processes(&finding->processes));
    json_open(json, "headings", '[');
    for (size_t i = 0; i < finding->events.count; i++)
        json_text(json, NULL, describe_event(report, finding, i));
    json_close(json, ']');
    json_open(json, "launches", '[');
    for (size_t i = 0; i < finding->events.count; i++)
        json_text(json, NULL, describe_launch(report, &finding->events.items[i]));
    json_close(json, ']');
    json_open(json, "subjects", '[');
    for (size_t i = 0; i < finding->contexts.count; i++)
        json_text(json, NULL,
                  pool_format("context #%lld: %s", (long long)finding->contexts.items[i]->id,
                              describe_context(finding->process, finding->contexts.items[i])));
    for (size_t i = 0; i < finding->resources.count; i++)
        json_text(json, NULL, describe_resource(finding->process, &finding->resources.items[i]));
    json_close(json, ']');
}

static void write_label_counts(struct json *json, const struct finding *finding) {
    if (!finding->by_label.count)
        return;
    json_open(json, "by_label", '[');
    for (size_t i = 0; i < finding->by_label.count; i++) {
        json_open_line(json, NULL, '{');
        json_text(json, "label", finding->by_label.items[i]->label);
        json_number(json, "count", (int64_t)finding->by_label.items[i]->count);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_noticed_under(struct json *json, const struct finding *finding) {
    if (!finding->noticed_under.count)
        return;
    json_open(json, "noticed_under", '[');
    for (size_t i = 0; i < finding->noticed_under.count; i++) {
        const struct labels *labels = finding->noticed_under.items[i];
        json_open_line(json, NULL, '[');
        for (size_t j = 0; j < labels->all.count; j++)
            json_text(json, NULL, labels->all.items[j]);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void print_story(const struct printer *out, struct report *report, const void *finding) {
    text_story(out, report, finding);
}

void json_finding(struct json *json, struct report *report, const struct finding *finding) {
    const struct stack *cause = finding_cause(report, finding);
    json_open(json, NULL, '{');
    json_text(json, "check", finding_check_name(finding));
    json_text(json, "severity", severity_names[finding->severity]);
    json_number(json, "count", (int64_t)finding->count);
    json_text(json, "message", finding->message);
    json_text(json, "help", finding->help);
    json_text(json, "fingerprint", finding->fingerprint);
    if (report->request->baseline)
        json_flag(json, "new", !finding->in_baseline);
    if (finding->suppressed_by)
        json_text(json, "rule", finding->suppressed_by->text);
    json_text(json, "library", cause->site ? cause->site->library : NULL);
    json_text(json, "source", source_text(report, finding->process, cause->user_frame));
    json_number(json, "time", finding->time);
    json_text(json, "label", finding_label(finding));
    const struct labels *labels = finding_labels(finding);
    if (labels)
        write_texts(json, "labels", labels->all.items, labels->all.count);
    write_label_counts(json, finding);
    write_noticed_under(json, finding);
    if (finding->routine)
        json_flag(json, "routine", true);
    if (finding->result) {
        json_number(json, "result", finding->result);
        json_text(json, "error", finding->error);
    }
    if (finding->driver_log)
        json_text(json, "driver_log", finding->driver_log);
    write_texts(json, "remarks", finding->remarks.items, finding->remarks.count);
    json_tree_members(json, finding->extra);
    write_whereabouts(json, &finding->processes);
    json_open_line(json, "contexts", '[');
    for (size_t i = 0; i < finding->contexts.count; i++)
        json_number(json, NULL, finding->contexts.items[i]->id);
    json_close(json, ']');
    json_open(json, "resources", '[');
    for (size_t i = 0; i < finding->resources.count; i++)
        write_resource(json, finding->process, &finding->resources.items[i]);
    json_close(json, ']');
    json_number(json, "cause", finding->events.count ? (int64_t)finding->cause : UNKNOWN);
    json_open(json, "events", '[');
    for (size_t i = 0; i < finding->events.count; i++)
        json_event(json, report, finding->process, &finding->events.items[i]);
    json_close(json, ']');
    if (json->in_html)
        write_phrases(json, report, finding);
    else
        json_text(json, "text", text_capture(report, false, print_story, finding));
    json_close(json, '}');
}
