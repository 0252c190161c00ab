/* The story of a finding: its events, and the text that goes with them. */
#include "lib/findings/finding.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

#include <stdio.h>

static struct finding_event events[MAX_FINDING_EVENTS];
static char buffer[512 * 1024];
static size_t used;

void finding_begin(struct finding *finding) {
    finding->events = events;
    used = 0;
}

static struct text begin_text(void) {
    return text_in(buffer + used, sizeof buffer - used);
}

/* NULL if it did not fit. */
static const char *keep(const struct text *text) {
    if (text->full || used + text->length + 1 >= sizeof buffer)
        return NULL;
    used += text->length + 1;
    return text->data;
}

/* `before`, if there is any, and the formatted text after `joint`. */
static const char *extend(const char *before, const char *joint, const char *format,
                          va_list arguments) {
    struct text text = begin_text();
    text_add(&text, before ? before : "");
    text_add(&text, joint);
    text_vformat(&text, format, arguments);
    const char *kept = keep(&text);
    return kept ? kept : before;
}

#define EXTEND(target, joint)                                \
    do {                                                     \
        va_list arguments;                                   \
        va_start(arguments, format);                         \
        (target) = extend(target, joint, format, arguments); \
        va_end(arguments);                                   \
    } while (0)

void finding_detail(struct finding *finding, const char *format, ...) {
    struct finding_event *last =
        &finding->events[finding->event_count ? finding->event_count - 1 : 0];
    if (finding->event_count && !finding->dropped_event)
        EXTEND(last->detail, last->detail ? "; " : "");
}

void finding_event_field(struct finding *finding, const char *format, ...) {
    if (finding->event_count && !finding->dropped_event)
        EXTEND(finding->events[finding->event_count - 1].fields, ",");
}

void finding_name_kernel(struct finding *finding, const char *kernel) {
    if (finding->event_count && !finding->dropped_event)
        finding->events[finding->event_count - 1].kernel = kernel;
}

void finding_remark(struct finding *finding, const char *format, ...) {
    const char *remark = NULL;
    EXTEND(remark, "");
    if (remark && finding->remark_count < MAX_REMARKS)
        finding->remarks[finding->remark_count++] = remark;
}

void finding_field(struct finding *finding, const char *format, ...) {
    EXTEND(finding->fields, ",");
}

const char *finding_quote(const char *string) {
    struct text text = begin_text();
    text_add_json(&text, string);
    const char *kept = keep(&text);
    return kept ? kept : "null";
}

void finding_cite(struct finding *finding, struct context *context) {
    for (unsigned i = 0; i < finding->context_count; i++)
        if (finding->contexts[i] == context)
            return;
    if (context && finding->context_count < MAX_CITED)
        finding->contexts[finding->context_count++] = context;
}

void finding_add_event(struct finding *finding, const char *role, const struct event *event,
                       struct context *context) {
    finding_cite(finding, context);
    finding->dropped_event = !event->call || finding->event_count == MAX_FINDING_EVENTS;
    if (finding->dropped_event)
        return;
    struct finding_event *added = &finding->events[finding->event_count++];
    snprintf(added->role, sizeof added->role, "%s", role);
    added->event = *event;
    added->kernel = added->detail = added->fields = NULL;
    added->context = context ? context->id : 0;
}

void finding_blame(struct finding *finding) {
    finding->cause = finding->event_count ? finding->event_count - 1 : 0;
}

void finding_add_bound(struct finding *finding, const struct thread *thread,
                       const struct stack_slot *slot) {
    struct event event = thread_event(thread, RELAXED_LOAD(slot->bound));
    event.label = RELAXED_LOAD(slot->label);
    finding_add_event(finding, "made current", &event, context_of_slot(finding->model, slot));
}

void finding_add_created(struct finding *finding, struct context *context) {
    if (context)
        finding_add_event(finding, context->adopted ? "first seen" : "created", &context->created,
                          context);
}

void finding_add_ended(struct finding *finding, struct context *context) {
    if (context)
        finding_add_event(finding, context_how_ended(context), &context->ended, context);
}

void finding_add_made(struct finding *finding, const struct resource *resource) {
    if (finding->resource_count < MAX_CITED)
        finding->resources[finding->resource_count++] = resource;
    char role[sizeof finding->events->role];
    snprintf(role, sizeof role, "%s created", handle_kind_names[resource->kind]);
    finding_add_event(finding, role, &resource->made,
                      context_by_id(finding->model, resource->context));
}
