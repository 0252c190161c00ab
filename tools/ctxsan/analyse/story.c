#include "tools/ctxsan/analyse/story.h"

#include <string.h>

struct finding *story_new(struct process *process, enum check check, enum severity severity,
                          const char *help, const char *format, ...) {
    struct finding *story = pool_alloc(sizeof *story);
    va_list arguments;
    va_start(arguments, format);
    *story = (struct finding){.check = check,
                              .severity = severity,
                              .count = 1,
                              .message = pool_vformat(format, arguments),
                              .help = help,
                              .time = UNKNOWN,
                              .process = process};
    va_end(arguments);
    struct id_table *stories = &process->findings;
    id_table_add(stories, stories->count ? stories->items[stories->count - 1].id + 1 : 1, story);
    return story;
}

static void cite(struct finding *story, struct context *context) {
    for (size_t i = 0; i < story->contexts.count; i++)
        if (story->contexts.items[i] == context)
            return;
    ARRAY_ADD(story->contexts, context);
}

struct finding_event *story_add_event(struct finding *story, const char *role,
                                      const struct process *process, const struct event *event,
                                      struct context *context) {
    bool own = process == story->process;
    /* `event` may be one of the story's own, which are about to move. */
    const struct finding_event added = {
        .role = role, .event = *event, .context = context, .process = own ? NULL : process};
    if (own && context)
        cite(story, context);
    if (own && story->time == UNKNOWN)
        story->time = event->time;
    ARRAY_ADD(story->events, added);
    return &story->events.items[story->events.count - 1];
}

void story_remove_event(struct finding *story, size_t index) {
    struct finding_event *events = story->events.items;
    memmove(events + index, events + index + 1, (--story->events.count - index) * sizeof *events);
    story->cause = story->cause == index ? 0 : story->cause - (story->cause > index);
}

void story_blame(struct finding *story, const struct finding_event *event) {
    story->cause = (size_t)(event - story->events.items);
}

void story_detail(struct finding_event *event, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = pool_vformat(format, arguments);
    va_end(arguments);
    event->detail = event->detail ? pool_format("%s; %s", event->detail, text) : text;
}

void story_remark(struct finding *story, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ARRAY_ADD(story->remarks, pool_vformat(format, arguments));
    va_end(arguments);
}
