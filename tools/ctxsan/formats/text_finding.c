/* One finding as text: its heading, its story and its help. */
#include "tools/ctxsan/formats/text.h"

#include "tools/ctxsan/report/describe.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_SUSPECTS_IN_FULL = 3,
    MAX_OTHER_LABELS = 3
};

static const enum style severity_styles[SEVERITY_COUNT] = {STYLE_PLAIN, STYLE_NOTE, STYLE_WARNING,
                                                           STYLE_ERROR};

static void print_labels(const struct printer *out, const struct finding *finding) {
    const struct labels *labels = finding_labels(finding);
    const char *others = "";
    size_t count = 0;
    for (size_t i = 0; i < finding->by_label.count; i++) {
        const char *label = finding->by_label.items[i]->label;
        if (label != finding_label(finding) && count++ < MAX_OTHER_LABELS)
            others = pool_format("%s%s\"%s\"", others, *others ? ", " : "", label);
    }
    if (count > MAX_OTHER_LABELS)
        others = pool_format("%s and %zu more", others, count - MAX_OTHER_LABELS);
    if (labels)
        print_line(out, STYLE_PLAIN, "  during %s", describe_labels(labels));
    if (count)
        print_line(out, STYLE_PLAIN, "  also during %s", others);
}

static void print_heading(const struct printer *out, const struct report *report,
                          const struct finding *finding) {
    print(out, severity_styles[finding->severity], "%s[%s]", severity_names[finding->severity],
          finding_check_name(finding));
    print(out, STYLE_BOLD, ": %s", finding->message);
    /* Per process, these checks have the count in their message. */
    bool counted = checks[finding->check].counted;
    /* Here "times" would seem to count the kill, or the largest holder's memory. */
    bool of_calls = finding->check == CHECK_CONTEXT_KILLED || finding->check == CHECK_OUT_OF_MEMORY;
    if (finding->count > finding->processes.count && !counted)
        print(out, STYLE_PLAIN, " (%" PRIu64 " %s)", finding->count,
              of_calls ? "calls failed" : "times");
    print_newline(out);
    if (finding->processes.count > 1)
        print_line(out, STYLE_PLAIN, "  in %s; shown for %s",
                   describe_processes(&finding->processes), describe_process(finding->process));
    else if (report->processes.count > 1)
        print_line(out, STYLE_PLAIN, "  in %s", describe_process(finding->process));
    print_labels(out, finding);
}

static void print_event(const struct printer *out, struct report *report,
                        const struct finding *finding, size_t index) {
    const struct finding_event *told = &finding->events.items[index];
    const char *heading = describe_event(report, finding, index);
    const char *role = describe_role(finding, index), *launch = describe_launch(report, told);
    size_t bold = strncmp(heading, role, strlen(role)) ? 0 : strlen(role);
    print(out, STYLE_BOLD, "  %.*s", (int)bold, heading);
    print_line(out, STYLE_PLAIN, "%s", heading + bold);
    if (launch)
        print_line(out, STYLE_PLAIN, "    %s", launch);
    if (told->detail)
        print_line(out, STYLE_PLAIN, "    %s", told->detail);
    text_stack(out, report, told->process ? told->process : finding->process,
               event_stack(report, &told->event), STACK_INDENT);
}

static void print_events(const struct printer *out, struct report *report,
                         const struct finding *finding) {
    bool grouped =
        finding_suspects(finding) > MAX_SUSPECTS_IN_FULL && !report->request->full_stacks;
    if (grouped)
        text_suspects(out, report, finding);
    for (size_t i = 0; i < finding->events.count; i++)
        if (!grouped || !is_suspect(&finding->events.items[i]))
            print_event(out, report, finding, i);
}

static void print_story(const struct printer *out, struct report *report,
                        const struct finding *finding) {
    if (finding->result && !strstr(finding->message, finding->error))
        print_line(out, STYLE_PLAIN, "  the driver returned %s",
                   describe_error(finding->error, finding->result));
    for (size_t i = 0; i < finding->contexts.count; i++)
        print_line(out, STYLE_PLAIN, "  context #%" PRId64 ": %s", finding->contexts.items[i]->id,
                   describe_context(finding->process, finding->contexts.items[i]));
    for (size_t i = 0; i < finding->resources.count; i++)
        print_line(out, STYLE_PLAIN, "  %s",
                   describe_resource(finding->process, &finding->resources.items[i]));
    print_newline(out);
    print_events(out, report, finding);
    if (finding->remarks.count || finding->driver_log)
        print_newline(out);
    for (size_t i = 0; i < finding->remarks.count; i++)
        print_line(out, STYLE_PLAIN, "  %s", finding->remarks.items[i]);
    if (finding->driver_log)
        print_line(out, STYLE_PLAIN, "  the driver says: %s", finding->driver_log);
    print_newline(out);
    if (finding->help) {
        print(out, STYLE_GOOD, "  help");
        print_line(out, STYLE_PLAIN, ": %s", finding->help);
    }
    text_next_run(out, report, finding);
}

void text_story(const struct printer *out, struct report *report, const struct finding *finding) {
    print_heading(out, report, finding);
    print_story(out, report, finding);
}

bool is_told_in_full(const struct report *report, const struct finding *finding) {
    return finding_is_shown(report, finding) &&
           (finding->severity > SEVERITY_NOTE || finding->explains_ending ||
            report_wants_notes(report));
}

void text_finding(const struct printer *out, struct report *report, const struct finding *finding) {
    if (!finding_is_shown(report, finding))
        return;
    const struct stack *cause = finding_cause(report, finding);
    print_heading(out, report, finding);
    if (is_told_in_full(report, finding)) {
        print_story(out, report, finding);
    } else if (cause->user_frame && !finding_suspects(finding)) {
        const char *function = cause->user_frame->function;
        print_line(out, STYLE_DIM, "  at %s%s%s%s", describe_place(report, cause->user_frame),
                   function ? " in " : "", function ? short_name(function, NAME_WIDTH) : "",
                   finding->events.items[finding->cause].event.reused ? " (" REUSED_PHRASE ")"
                                                                      : "");
    }
    if (finding->driver_log && !is_told_in_full(report, finding))
        print_line(out, STYLE_DIM, "  the driver says: %s", finding->driver_log);
    print_newline(out);
}
