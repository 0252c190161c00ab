/* Many suspects as text. A framework launches dozens of kernels from one line, so they are grouped
 * by the user's line. No line is set above the others. */
#include "tools/ctxsan/formats/text.h"

#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/source.h"

#include <inttypes.h>
#include <string.h>

enum {
    LIST_WIDTH = 100,
    LISTED_NAME_WIDTH = 64,
    MAX_LISTED_ONE_BY_ONE = 12
};

/* The suspects that came by one chain of the user's frames. */
struct route {
    ARRAY(const struct frame *) callers; /* of the user's line, the innermost first */
    ARRAY(const struct finding_event *) suspects;
};

/* A helper that launches for many callers has a route for each. */
struct suspect_line {
    const struct finding_event *first;
    ARRAY(struct route *) routes;
    bool reused;
};

static uint64_t launches_of(const struct finding_event *suspect) {
    int64_t count = field_number(suspect->extra, "count");
    return count > 0 ? (uint64_t)count : 1;
}

static const char *name_of(struct report *report, const struct finding_event *suspect) {
    const char *kernel = describe_kernel(report, suspect, LISTED_NAME_WIDTH);
    const char *call = event_stack(report, &suspect->event)->api_call;
    return intern(kernel ? kernel : call ? call : suspect->event.call);
}

/* "5 launches on stream 7: add, relu, and 2 other kernels" */
static const char *list_kernels(struct report *report, const struct route *route) {
    const char *list = "", *stream = intern(describe_stream(route->suspects.items[0]));
    struct map seen = {0};
    uint64_t launches = 0, left_out = 0;
    bool one_stream = true;
    for (size_t i = 0; i < route->suspects.count; i++) {
        const struct finding_event *suspect = route->suspects.items[i];
        const char *name = name_of(report, suspect);
        void **listed = map_slot(&seen, &name, sizeof name);
        launches += launches_of(suspect);
        one_stream &= intern(describe_stream(suspect)) == stream;
        if (*listed)
            continue;
        *listed = report;
        if (*list && strlen(list) + strlen(name) > LIST_WIDTH)
            left_out++;
        else
            list = pool_format("%s%s%s", list, *list ? "; " : "", name);
    }
    if (left_out)
        list = pool_format("%s; and %s", list, describe_count(left_out, "other", "others"));
    const char *where = !one_stream ? " on several streams"
                        : stream    ? pool_format(" on %s", stream)
                                    : "";
    return pool_format("%s%s: %s", describe_count(launches, "launch", "launches"), where, list);
}

static const char *describe_frame(const struct report *report, const struct frame *frame) {
    if (!frame->function)
        return describe_place(report, frame);
    return pool_format("%s in %s", describe_place(report, frame),
                       short_name(frame->function, LISTED_NAME_WIDTH));
}

static void print_place(const struct printer *out, struct report *report,
                        const struct process *process, const struct suspect_line *line) {
    const struct event *event = &line->first->event;
    const struct stack *stack = event_stack(report, event);
    if (stack->has_user_frame) {
        const char *source = source_text(report, process, stack->user_frame);
        print(out, STYLE_PLACE, "    %s", describe_frame(report, stack->user_frame));
        print(out, STYLE_PLAIN, "%s%s", source ? ": " : "", source ? source : "");
    } else {
        print(out, STYLE_PLAIN, "    on %s, from no line of yours", describe_thread(event->thread));
    }
    print_line(out, STYLE_DIM, "%s", line->reused ? " (" REUSED_PHRASE ")" : "");
}

/* Each detail once. One that concerns only some of the kernels says so. */
static void print_details(const struct printer *out, struct report *report,
                          const struct route *route) {
    const struct finding_event *const *suspects = route->suspects.items;
    for (size_t i = 0; i < route->suspects.count; i++) {
        size_t earlier = 0, all = 0;
        for (size_t j = 0; suspects[i]->detail && j < route->suspects.count; j++) {
            bool same = suspects[j]->detail && !strcmp(suspects[j]->detail, suspects[i]->detail);
            earlier += same && j < i;
            all += same;
        }
        if (!all || earlier)
            continue;
        const char *who = all == route->suspects.count ? ""
                          : all == 1 ? pool_format("%s: ", name_of(report, suspects[i]))
                                     : pool_format("%zu of these: ", all);
        print_line(out, STYLE_PLAIN, "          %s%s", who, suspects[i]->detail);
    }
}

static void print_launches(const struct printer *out, struct report *report,
                           const struct route *route, bool one_by_one) {
    one_by_one |= route->suspects.count == 1;
    if (!one_by_one)
        print_line(out, STYLE_PLAIN, "        %s", list_kernels(report, route));
    for (size_t i = 0; one_by_one && i < route->suspects.count; i++) {
        const struct finding_event *suspect = route->suspects.items[i];
        const char *launch = describe_launch(report, suspect);
        if (launch && field_peek(suspect->extra, "kernel"))
            print_line(out, STYLE_PLAIN, "        %s", launch);
        else
            print_line(out, STYLE_PLAIN, "        %s%s%s", name_of(report, suspect),
                       launch ? " " : "", launch ? launch : "");
    }
    print_details(out, report, route);
}

/* How many outer frames all of a line's routes have in common. */
static size_t shared_callers(const struct suspect_line *line) {
    const struct route *first = line->routes.items[0];
    for (size_t shared = 0;; shared++) {
        for (size_t i = 0; i < line->routes.count; i++) {
            const struct route *route = line->routes.items[i];
            if (shared == route->callers.count ||
                frame_hash(0, route->callers.items[route->callers.count - 1 - shared]) !=
                    frame_hash(0, first->callers.items[first->callers.count - 1 - shared]))
                return shared;
        }
    }
}

static void print_routes(const struct printer *out, struct report *report,
                         const struct suspect_line *line, bool one_by_one) {
    size_t shared = shared_callers(line);
    for (size_t i = 0; i < line->routes.count; i++) {
        const struct route *route = line->routes.items[i];
        if (line->routes.count > 1) {
            size_t own = route->callers.count - shared;
            print(out, STYLE_DIM, "      %s", route->callers.count ? "from" : "directly");
            for (size_t j = 0; j < route->callers.count && (j < own || !j); j++)
                print(out, STYLE_PLACE, "%s %s", j ? ", from" : "",
                      describe_frame(report, route->callers.items[j]));
            print_newline(out);
        }
        print_launches(out, report, route, one_by_one);
    }
}

static void add_to_line(struct suspect_line *line, struct map *routes, const struct stack *stack,
                        const struct finding_event *suspect) {
    struct route route = {0};
    uint64_t key[] = {(uintptr_t)line, HASH_START};
    for (size_t i = 0; stack->has_user_frame && i < stack->entries.count; i++) {
        const struct stack_entry *entry = &stack->entries.items[i];
        if (entry->view == VIEW_SHOWN && entry->frame != stack->user_frame) {
            ARRAY_ADD(route.callers, entry->frame);
            key[1] = frame_hash(key[1], entry->frame);
        }
    }
    struct route **slot = (struct route **)map_slot(routes, key, sizeof key);
    if (!*slot) {
        *slot = memcpy(pool_alloc(sizeof route), &route, sizeof route);
        ARRAY_ADD(line->routes, *slot);
    }
    ARRAY_ADD((*slot)->suspects, suspect);
    line->reused |= suspect->event.reused;
}

void text_suspects(const struct printer *out, struct report *report,
                   const struct finding *finding) {
    ARRAY(struct suspect_line *) lines = {0};
    struct map by_line = {0}, routes = {0};
    for (size_t i = 0; i < finding->events.count; i++) {
        const struct finding_event *suspect = &finding->events.items[i];
        if (!is_suspect(suspect))
            continue;
        const struct stack *stack = event_stack(report, &suspect->event);
        uint64_t key = stack->has_user_frame ? stack->user_hash : (uintptr_t)suspect->event.thread;
        struct suspect_line **slot = (struct suspect_line **)map_slot(&by_line, &key, sizeof key);
        if (!*slot) {
            *slot = pool_alloc(sizeof **slot);
            (*slot)->first = suspect;
            ARRAY_ADD(lines, *slot);
        }
        add_to_line(*slot, &routes, stack, suspect);
    }
    print(out, STYLE_BOLD, "  suspects");
    print_line(out, STYLE_PLAIN, ", by the line that launched them (--full-stacks shows each):");
    for (size_t i = 0; i < lines.count; i++) {
        print_place(out, report, finding->process, lines.items[i]);
        print_routes(out, report, lines.items[i],
                     finding_suspects(finding) <= MAX_LISTED_ONE_BY_ONE);
    }
}

static const char *shell_word(const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    char *quoted = pool_alloc(4 * strlen(word) + 3), *end = stpcpy(quoted, "'");
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return quoted;
}

/* A rank or a worker was not started by the command that the user typed. */
static void print_command(const struct printer *out, const struct report *report) {
    const struct process *first = report->first;
    if (report->request->program)
        for (char **word = report->request->program; *word; word++)
            print(out, STYLE_BOLD, " %s", shell_word(*word));
    else if (report->processes.count == 1 && first->rank == UNKNOWN && first->arguments.count)
        for (size_t i = 0; i < first->arguments.count; i++)
            print(out, STYLE_BOLD, " %s", shell_word(first->arguments.items[i]));
    else
        print(out, STYLE_BOLD, " YOUR_COMMAND");
}

void text_next_run(const struct printer *out, const struct report *report,
                   const struct finding *finding) {
    if (!finding_suspects(finding) || finding->process->setup.faults == FAULTS_EXACT)
        return;
    print(out, STYLE_GOOD, "  next");
    print(out, STYLE_PLAIN, ": to learn which launch faulted, run");
    print_newline(out);
    print(out, STYLE_BOLD, "    ctxsan run --faults exact --");
    print_command(out, report);
    print_newline(out);
}
