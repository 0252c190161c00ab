/* One finding as text: its heading, its story and its help. */
#include "tools/ctxsan/formats/text.h"

#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/source.h"

#include <inttypes.h>

enum {
    MAX_FUNCTION_COLUMN = 40
};

static const enum style severity_styles[SEVERITY_COUNT] = {STYLE_PLAIN, STYLE_NOTE, STYLE_WARNING,
                                                           STYLE_ERROR};

static bool is_shown(const struct report *report, const struct stack_entry *entry) {
    return report->request->full_stacks || entry->view == VIEW_SHOWN;
}

static void print_entry_points(const struct printer *out, const struct report *report,
                               const struct stack *stack) {
    for (size_t i = stack->entries.count; i--;) {
        const struct stack_entry *entry = &stack->entries.items[i];
        if (entry->view != VIEW_VIA)
            continue;
        bool linked_in = entry->origin == ORIGIN_RUNTIME && entry->frame->origin != ORIGIN_RUNTIME;
        print_line(out, STYLE_DIM, "        via %s (%s)", describe_function(entry->frame),
                   linked_in ? "CUDA runtime" : describe_place(report, entry->frame));
    }
}

static void print_stack(const struct printer *out, struct report *report,
                        const struct process *process, const struct stack *stack) {
    int width = 0;
    for (size_t i = 0; i < stack->entries.count; i++) {
        int own = printed_width(describe_function(stack->entries.items[i].frame));
        if (is_shown(report, &stack->entries.items[i]) && own > width && own <= MAX_FUNCTION_COLUMN)
            width = own;
    }
    if (!stack->entries.count)
        print_line(out, STYLE_DIM, "      (no stack)");
    bool user_frame_seen = false;
    for (size_t i = 0; i < stack->entries.count; i++) {
        const struct frame *frame = stack->entries.items[i].frame;
        if (!is_shown(report, &stack->entries.items[i]))
            continue;
        bool is_user_frame = frame == stack->user_frame && !user_frame_seen;
        user_frame_seen |= is_user_frame;
        print(out, STYLE_PLAIN, "      ");
        print_padded(out, is_user_frame ? STYLE_BOLD : STYLE_PLAIN, describe_function(frame),
                     width);
        print_line(out, STYLE_PLACE, "    %s%s", describe_place(report, frame),
                   frame->inlined ? " (inlined)" : "");
        const char *source = is_user_frame ? source_text(report, process, frame) : NULL;
        if (source) {
            print(out, STYLE_DIM, "        %d | ", frame->line);
            print_line(out, STYLE_PLAIN, "%s", source);
        }
        if (is_user_frame && !report->request->full_stacks)
            print_entry_points(out, report, stack);
    }
}

void text_event(const struct printer *out, struct report *report, const struct process *process,
                const char *role, const struct event *event) {
    print(out, STYLE_BOLD, "  %s", role);
    print(out, STYLE_PLAIN, " by %s on %s", event->call, describe_thread(event->thread));
    print_line(out, STYLE_DIM, "%s",
               event->reused ? " (stack reused from an earlier call there)" : "");
    print_stack(out, report, process, event_stack(report, event));
}

static void print_heading(const struct printer *out, const struct report *report,
                          const struct finding *finding) {
    print(out, severity_styles[finding->severity], "%s[%s]", severity_names[finding->severity],
          checks[finding->check].name);
    print(out, STYLE_BOLD, ": %s", finding->message);
    /* Per process, these checks have the count in their message. */
    bool counted = checks[finding->check].counted;
    if (finding->count > finding->processes.count && !counted)
        print(out, STYLE_PLAIN, " (%" PRIu64 " times)", finding->count);
    print_newline(out);
    if (finding->processes.count > 1)
        print_line(out, STYLE_PLAIN, "  in %s; shown for %s",
                   describe_processes(&finding->processes), describe_process(finding->process));
    else if (report->processes.count > 1)
        print_line(out, STYLE_PLAIN, "  in %s", describe_process(finding->process));
}

static void print_story(const struct printer *out, struct report *report,
                        const struct finding *finding) {
    for (size_t i = 0; i < finding->contexts.count; i++)
        print_line(out, STYLE_PLAIN, "  context #%" PRId64 ": %s", finding->contexts.items[i]->id,
                   describe_context(finding->process, finding->contexts.items[i]));
    for (size_t i = 0; i < finding->resources.count; i++)
        print_line(out, STYLE_PLAIN, "  %s",
                   describe_resource(finding->process, &finding->resources.items[i]));
    print_newline(out);
    for (size_t i = 0; i < finding->events.count; i++) {
        const struct finding_event *told = &finding->events.items[i];
        print_line(out, STYLE_PLAIN, "  %s", describe_event(report, finding, i));
        print_stack(out, report, told->process ? told->process : finding->process,
                    event_stack(report, &told->event));
        if (told->detail)
            print_line(out, STYLE_PLAIN, "    %s", told->detail);
    }
    if (finding->remarks.count || finding->driver_log)
        print_newline(out);
    for (size_t i = 0; i < finding->remarks.count; i++)
        print_line(out, STYLE_PLAIN, "  %s", finding->remarks.items[i]);
    if (finding->driver_log)
        print_line(out, STYLE_PLAIN, "  the driver says: %s", finding->driver_log);
    if (finding->help) {
        print_newline(out);
        print(out, STYLE_GOOD, "  help");
        print_line(out, STYLE_PLAIN, ": %s", finding->help);
    }
}

void text_finding(const struct printer *out, struct report *report, const struct finding *finding) {
    const struct request *request = report->request;
    const struct frame *user_frame = finding_cause(report, finding)->user_frame;
    print_heading(out, report, finding);
    if (finding->severity > SEVERITY_NOTE || request->notes || request->fail_on == SEVERITY_NOTE)
        print_story(out, report, finding);
    else if (user_frame)
        print_line(out, STYLE_DIM, "  at %s (%s)", describe_function(user_frame),
                   describe_place(report, user_frame));
    print_newline(out);
}
