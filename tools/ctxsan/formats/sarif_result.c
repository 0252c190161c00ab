/* One finding as a SARIF result. */
#include "tools/ctxsan/formats/sarif_line_hash.h"
#include "tools/ctxsan/formats/sarif_parts.h"
#include "tools/ctxsan/formats/text.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/unicode.h"

#include <string.h>

enum {
    MAX_SOURCE_FILE = 16 << 20,
    MAX_SUSPECTS = 200 /* GitHub refuses a result with over a thousand locations */
};

struct story_step {
    const struct finding_event *event;
    const char *text;
    size_t number; /* from 1, as the text report lists it */
    int64_t time, tie_break;
};

struct story {
    struct json *json;
    struct report *report;
    const struct finding *finding;
    size_t suspects;
    int64_t newest;                      /* the time of its latest event */
    const struct finding_event *primary; /* or NULL */
    ARRAY(struct story_step) steps;
};

/* An alert on a suspect would blame it, so it goes where the error was noticed. */
static const struct finding_event *primary_event(const struct story *story) {
    const struct finding *finding = story->finding;
    if (finding->events.count && !is_suspect(&finding->events.items[finding->cause]))
        return &finding->events.items[finding->cause];
    for (size_t i = 0; i < finding->events.count; i++)
        if (!strcmp(finding->events.items[i].role, "noticed"))
            return &finding->events.items[i];
    return NULL;
}

static const char *join(const char *text, const char *separator, const char *more) {
    return more ? pool_format("%s%s%s", text, separator, more) : text;
}

static int64_t time_of(const struct finding *finding, const struct finding_event *event) {
    const struct process *process = event->process ? event->process : finding->process;
    return event->event.time == UNKNOWN ? UNKNOWN : process->start + event->event.time;
}

/* Frequent calls read no clock. They came just before the newest event that did, and most stories
 * list the newest first; that of a killed context starts with its launches, oldest first. */
static void add_step(struct story *story, size_t index) {
    const struct finding *finding = story->finding;
    const struct finding_event *event = &finding->events.items[index];
    struct story_step step = {.event = event, .number = index + 1, .time = INT64_MAX};
    step.text = describe_event(story->report, finding, index);
    step.text = join(step.text, "; ", describe_launch(story->report, event));
    step.text = join(step.text, "; ", event->detail);
    bool killed = finding->check == CHECK_CONTEXT_KILLED;
    if (event->event.time != UNKNOWN)
        step.time = time_of(finding, event);
    else if (index || killed)
        step.time = story->newest;
    if (killed && !strcmp(event->role, "noticed"))
        step.time = INT64_MAX;
    step.tie_break = killed ? (int64_t)index : -(int64_t)index;
    ARRAY_ADD(story->steps, step);
}

static int compare_times(const void *left, const void *right) {
    const struct story_step *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->tie_break, b->tie_break);
}

static const struct frame *primary_frame(const struct story *story) {
    return story->primary ? event_stack(story->report, &story->primary->event)->user_frame : NULL;
}

static const char *message_of(const struct story *story) {
    const struct finding *finding = story->finding;
    const struct frame *frame = primary_frame(story);
    const char *text = finding->message;
    if (story->report->processes.count > 1)
        text = pool_format("%s (in %s)", text, describe_processes(&finding->processes));
    if (story->primary && !strcmp(story->primary->role, "noticed"))
        text = join(text, "\n", "This is where it was noticed, not where it was caused.");
    if (story->suspects > 1)
        text = pool_format("%s\nEach suspect has a code flow%s.", text,
                           story->suspects > MAX_SUSPECTS ? ", up to a limit" : "");
    if (story->primary && story->primary->event.reused)
        text = join(text, "\nThis line is from a ", REUSED_PHRASE ".");
    if (!frame || !frame->path || !frame->line)
        text = join(pool_format("%s\nNo source line is known", text), ", only ",
                    frame ? describe_place(story->report, frame) : NULL);
    if (finding->result && !strstr(finding->message, finding->error))
        text =
            join(text, "\nthe driver returned ", describe_error(finding->error, finding->result));
    if (finding_labels(finding))
        text = join(text, "\nduring ", describe_labels(finding_labels(finding)));
    for (size_t i = 0; i < finding->remarks.count; i++)
        text = join(text, "\n", finding->remarks.items[i]);
    text = join(text, "\nthe driver says: ", finding->driver_log);
    text = join(text, "\nhelp: ", finding->help);
    if (story->suspects && finding->process->setup.faults != FAULTS_EXACT)
        text = join(text, "\nnext: ", "to learn which launch faulted, run with --faults exact");
    return text;
}

/* Without the source, the finding's own fingerprint is as stable. */
static const char *line_hash(const struct story *story) {
    const struct frame *frame = primary_frame(story);
    const char *hash = NULL;
    if (frame && frame->path && frame->line) {
        struct stat status;
        size_t size;
        char *text =
            read_all(open_regular(unicode_to_path(frame->path), &status), MAX_SOURCE_FILE, &size);
        hash = text ? sarif_line_hash(text, frame->line) : NULL;
        pool_free(text);
    }
    return hash ? hash : pool_format("%s:1", story->finding->fingerprint);
}

static void write_locations(const struct story *story) {
    struct json *json = story->json;
    json_open(json, "locations", '[');
    json_open(json, NULL, '{');
    sarif_event(json, story->report, story->finding, story->primary);
    json_close(json, '}');
    json_close(json, ']');
    json_open(json, "relatedLocations", '[');
    for (size_t i = 0; i < story->steps.count; i++) {
        const struct story_step *step = &story->steps.items[i];
        json_open_line(json, NULL, '{');
        json_number(json, "id", (int64_t)step->number);
        sarif_message(json, "message", step->text);
        sarif_event(json, story->report, story->finding, step->event);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_stack(const struct story *story, const struct story_step *step) {
    struct json *json = story->json;
    const struct stack *stack = event_stack(story->report, &step->event->event);
    json_open(json, NULL, '{');
    /* The number keeps two like events apart, as the schema wants every stack unique. */
    sarif_message(json, "message", pool_format("%zu. %s", step->number, step->text));
    json_open(json, "frames", '[');
    for (size_t i = 0; i < stack->entries.count; i++) {
        const struct frame *frame = stack->entries.items[i].frame;
        if (stack->entries.items[i].view == VIEW_FOLDED && !story->report->request->full_stacks)
            continue;
        json_open_line(json, NULL, '{');
        json_open(json, "location", '{');
        sarif_frame(json, story->report, frame);
        json_close(json, '}');
        if (frame->library)
            json_text(json, "module", frame->library);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

/* With `suspect`, the story as it went if that one is the cause. */
static void write_flow(const struct story *story, const struct story_step *suspect) {
    struct json *json = story->json;
    json_open(json, NULL, '{');
    if (suspect)
        sarif_message(json, "message", pool_format("if the cause is suspect %zu", suspect->number));
    json_open(json, "threadFlows", '[');
    json_open(json, NULL, '{');
    json_open(json, "locations", '[');
    for (size_t i = 0; i < story->steps.count; i++) {
        const struct story_step *step = &story->steps.items[i];
        if (suspect && step != suspect && is_suspect(step->event))
            continue;
        json_open_line(json, NULL, '{');
        json_open(json, "location", '{');
        sarif_message(json, "message", step->text);
        sarif_event(json, story->report, story->finding, step->event);
        json_close(json, '}');
        json_text(json, "importance",
                  !suspect && step->event == story->primary ? "essential" : "important");
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, ']');
    json_close(json, '}');
}

static void write_flows(struct story *story) {
    if (!story->steps.count)
        return;
    ARRAY_SORT(story->steps, compare_times);
    json_open(story->json, "codeFlows", '[');
    if (story->suspects <= 1)
        write_flow(story, NULL);
    for (size_t i = 0; story->suspects > 1 && i < story->steps.count; i++)
        if (is_suspect(story->steps.items[i].event))
            write_flow(story, &story->steps.items[i]);
    json_close(story->json, ']');
}

static void write_properties(struct json *json, const struct finding *finding) {
    if (!finding->error && !finding_label(finding))
        return;
    json_open_line(json, "properties", '{');
    if (finding->error)
        json_text(json, "error", finding->error);
    if (finding_label(finding))
        json_text(json, "label", finding_label(finding));
    json_close(json, '}');
}

void sarif_result(struct json *json, struct report *report, const struct finding *finding) {
    struct story story = {json, report, finding, .suspects = finding_suspects(finding)};
    story.primary = primary_event(&story);
    for (size_t i = 0; i < finding->events.count; i++)
        if (time_of(finding, &finding->events.items[i]) > story.newest)
            story.newest = time_of(finding, &finding->events.items[i]);
    for (size_t i = 0, suspects = 0; i < finding->events.count; i++)
        if (!is_suspect(&finding->events.items[i]) || suspects++ < MAX_SUSPECTS)
            add_step(&story, i);

    json_open(json, NULL, '{');
    json_text(json, "ruleId", finding_check_name(finding));
    if (!finding->newer_check)
        json_number(json, "ruleIndex", finding->check);
    json_text(json, "level", severity_names[finding->severity]);
    sarif_message(json, "message", message_of(&story));
    json_number(json, "occurrenceCount", (int64_t)(finding->count & INT64_MAX));
    json_open_line(json, "partialFingerprints", '{');
    json_text(json, "ctxsan/v1", finding->fingerprint);
    json_text(json, "primaryLocationLineHash", line_hash(&story));
    json_close(json, '}');
    if (report->request->baseline)
        json_text(json, "baselineState", finding->in_baseline ? "unchanged" : "new");
    write_properties(json, finding);
    write_locations(&story);
    json_open(json, "stacks", '[');
    for (size_t i = 0; i < story.steps.count; i++)
        write_stack(&story, &story.steps.items[i]);
    json_close(json, ']');
    write_flows(&story);
    json_close(json, '}');
}
