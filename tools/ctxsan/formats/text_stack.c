/* A stack as text: the user's frames, the line of the first, and how that reached the driver. */
#include "tools/ctxsan/formats/text.h"

#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/source.h"
#include "tools/ctxsan/util/files.h"

#include <string.h>

enum {
    MAX_FUNCTION_COLUMN = 40
};

static bool is_shown(const struct report *report, const struct stack_entry *entry) {
    return report->request->full_stacks || entry->view == VIEW_SHOWN;
}

static const char *function_of(const struct report *report, const struct frame *frame) {
    if (report->request->full_stacks)
        return describe_function(frame);
    return frame->function ? short_name(frame->function, NAME_WIDTH) : "";
}

static void print_entry_points(const struct printer *out, const struct report *report,
                               const struct stack *stack, int indent) {
    const char *package = NULL;
    for (size_t i = stack->entries.count; i--;) {
        const struct stack_entry *entry = &stack->entries.items[i];
        if (entry->view != VIEW_VIA)
            continue;
        print_line(out, STYLE_DIM, "%*svia %s (%s)", indent, "", function_of(report, entry->frame),
                   describe_place(report, entry->frame));
        package = entry->origin == ORIGIN_PACKAGE ? entry->frame->library : NULL;
    }
    /* Messages name the package that made the call, which may not be the one that the user called.
     */
    if (package && stack->site->origin == ORIGIN_PACKAGE && stack->site->library != package &&
        !starts_with(stack->site->library, package))
        print_line(out, STYLE_DIM, "%*svia %s", indent, "", stack->site->library);
}

static int function_column(const struct report *report, const struct stack *stack) {
    int width = UNKNOWN;
    for (size_t i = 0; i < stack->entries.count; i++) {
        if (!is_shown(report, &stack->entries.items[i]))
            continue;
        int own = printed_width(function_of(report, stack->entries.items[i].frame));
        own = own <= MAX_FUNCTION_COLUMN ? own : 1;
        width = own > width ? own : width;
    }
    return width;
}

void text_stack(const struct printer *out, struct report *report, const struct process *process,
                const struct stack *stack, int indent) {
    int width = function_column(report, stack);
    if (width == UNKNOWN)
        print_line(out, STYLE_DIM, "%*s%s", indent, "",
                   !stack->entries.count     ? "(no stack)"
                   : stack->foreign_clean_up ? "(NVIDIA's own clean-up at exit)"
                                             : "(no line of yours is on this stack)");
    else if (!stack->has_user_frame && stack->location_count && !report->request->full_stacks)
        print_line(out, STYLE_DIM, "%*s(no line of yours is on this stack)", indent, "");
    bool user_frame_seen = false;
    for (size_t i = 0; i < stack->entries.count; i++) {
        const struct frame *frame = stack->entries.items[i].frame;
        if (!is_shown(report, &stack->entries.items[i]))
            continue;
        bool is_user_frame = frame == stack->user_frame && !user_frame_seen;
        user_frame_seen |= is_user_frame;
        print(out, STYLE_PLAIN, "%*s", indent, "");
        print_padded(out, is_user_frame ? STYLE_BOLD : STYLE_PLAIN, function_of(report, frame),
                     width);
        print_line(out, STYLE_PLACE, "%s%s%s", width ? "    " : "", describe_place(report, frame),
                   frame->inlined ? " (inlined)" : "");
        const char *source = is_user_frame ? source_text(report, process, frame) : NULL;
        if (source) {
            print(out, STYLE_DIM, "%*s%d | ", indent + 2, "", frame->line);
            print_line(out, STYLE_PLAIN, "%s", source);
        }
        if (is_user_frame && !report->request->full_stacks)
            print_entry_points(out, report, stack, indent + 2);
    }
}

void text_event(const struct printer *out, struct report *report, const struct process *process,
                const char *role, const struct event *event) {
    const struct finding_event told = {.role = role, .event = *event};
    const struct finding bare = {.process = process, .events = {(struct finding_event *)&told, 1}};
    print(out, STYLE_BOLD, "  %s", role);
    print(out, STYLE_PLAIN, "%s", describe_event(report, &bare, 0) + strlen(role));
    if (event_label(event))
        print(out, STYLE_PLAIN, " during \"%s\"", event_label(event));
    print_newline(out);
    text_stack(out, report, process, event_stack(report, event), STACK_INDENT);
}
