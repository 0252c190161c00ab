/* Joins a `context-killed` story to the core dump that it names. The dump says what happened and
 * where in which kernel; the log says who launched that. */
#include "lib/common/sizes.h"
#include "tools/ctxsan/analyse/gpu_fault_match.h"
#include "tools/ctxsan/analyse/joins.h"
#include "tools/ctxsan/analyse/story.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/symbols/names.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/json_tree.h"
#include "tools/ctxsan/util/unicode.h"

#include <inttypes.h>
#include <string.h>

enum {
    CLOCK_SLACK_SECONDS = 2
};

static const char *const helps[] = {
    [FAULT_ADDRESS] =
        "check that launch's indices and sizes, and that its memory is still allocated",
    [FAULT_ALIGNMENT] =
        "check that each pointer is aligned for the type that the kernel reads through it",
    [FAULT_ASSERTION] = "check what that launch was given; as a rule an index is out of range",
    [FAULT_TRAP] = "the kernel stopped itself; see what it tests before it traps",
    [FAULT_STACK] = "look for deep recursion, or raise cudaLimitStackSize",
    [FAULT_OTHER] = NULL};

static bool has_role(const struct finding_event *event, const char *role) {
    return !strcmp(event->role, role);
}

static size_t count_launches(const struct finding *story) {
    size_t count = 0;
    for (size_t i = 0; i < story->events.count; i++)
        count += event_is_launch(&story->events.items[i]);
    return count;
}

/* A free is of interest only if a launch that is left was given a pointer into it. */
static bool explain_free(const struct finding *story, const bool *kept,
                         struct finding_event *freed) {
    size_t launches = 0;
    uint64_t pointer = 0;
    for (size_t i = 0; i < story->events.count; i++) {
        if (!kept[i] || !event_is_launch(&story->events.items[i]))
            continue;
        launches++;
        pointer = pointer ? pointer : launch_points_into(&story->events.items[i], freed);
    }
    if (pointer)
        story_detail(freed, "%s was given 0x%" PRIx64 ", which points into these %s",
                     launches == 1 ? "the launch" : "a suspect", pointer,
                     size_text(field_number(freed->extra, "size")).text);
    return pointer;
}

/* Given which launches stay, decides on the other events. Those of memory that ended with its
 * context belong to the first launch. */
static void choose_companions(const struct finding *story, bool *kept) {
    struct finding_event *events = story->events.items;
    for (size_t i = 0; i < story->events.count; i++) {
        if (has_role(&events[i], "freed"))
            kept[i] = explain_free(story, kept, &events[i]);
        else if (!event_is_launch(&events[i]))
            kept[i] = has_role(&events[i], "noticed") ||
                      (kept[0] && !has_role(&events[i], "graph launched"));
    }
    for (size_t i = 0; i < story->events.count; i++) {
        int64_t graph = field_number(events[i].extra, "graph_launch");
        if (kept[i] && graph >= 0 && (size_t)graph < story->events.count &&
            has_role(&events[graph], "graph launched"))
            kept[graph] = true;
    }
}

static const char *describe_index(const uint32_t index[3], const uint32_t size[3]) {
    if (size[1] <= 1 && size[2] <= 1)
        return pool_format("%" PRIu32, index[0]);
    return pool_format("(%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")", index[0], index[1], index[2]);
}

static void add_triple(cJSON **parent, const char *key, const uint32_t values[3]) {
    cJSON *array = tree_open(parent, key, '[');
    for (int i = 0; i < 3; i++)
        tree_number(&array, NULL, values[i]);
}

static struct finding_event fault_event(const struct gpu_fault *fault, bool launch_is_known) {
    static const struct thread no_thread = {.tid = UNKNOWN};
    const char *kernel = fault->kernel ? readable_name(fault->kernel) : NULL;
    struct finding_event event = {.role = "faulted",
                                  .event = {.call = kernel ? kernel : "a kernel",
                                            .thread = &no_thread,
                                            .stack = fault->stack,
                                            .time = UNKNOWN},
                                  .heading =
                                      pool_format("faulted on the GPU: %s", fault->exception)};
    tree_text(&event.extra, "exception", fault->exception);
    if (fault->has_grid) {
        tree_number(&event.extra, "grid_id", (int64_t)fault->grid_id);
        event.heading = pool_format("%s in block %s, thread %s", event.heading,
                                    describe_index(fault->block_index, fault->grid),
                                    describe_index(fault->thread_index, fault->block));
        add_triple(&event.extra, "block_index", fault->block_index);
        add_triple(&event.extra, "thread_index", fault->thread_index);
    }
    if (!launch_is_known) {
        tree_text(&event.extra, "kernel", kernel);
        tree_text(&event.extra, "kernel_symbol", fault->kernel);
    }
    if (!launch_is_known && fault->has_grid) {
        add_triple(&event.extra, "grid", fault->grid);
        add_triple(&event.extra, "block", fault->block);
    }
    if (!fault->stack)
        story_detail(&event, "the core dump does not tell where");
    else if (!fault->stack->user_frame->line)
        story_detail(&event, "the kernel's line is known only if it is built with -lineinfo");
    else if (fault->imprecise)
        story_detail(&event, "the thread stopped here; the fault may be some lines earlier");
    return event;
}

/* Drops the events that are not kept, and puts `added`, if any, after the last launch. */
static void keep_events(struct finding *story, const bool *kept,
                        const struct finding_event *added) {
    const struct finding old = *story;
    int64_t *moved_to = pool_alloc((old.events.count + 1) * sizeof *moved_to);
    size_t after_launches = 0;
    for (size_t i = 0; i < old.events.count; i++)
        if (kept[i] && event_is_launch(&old.events.items[i]))
            after_launches = i + 1;
    story->events.items = NULL;
    story->events.count = 0;
    for (size_t i = 0; i <= old.events.count; i++) {
        if (added && i == after_launches)
            ARRAY_ADD(story->events, *added);
        bool stays = i < old.events.count && kept[i];
        moved_to[i] = stays ? (int64_t)story->events.count : UNKNOWN;
        if (stays)
            ARRAY_ADD(story->events, old.events.items[i]);
    }
    story->cause = 0;
    for (size_t i = 0; i < story->events.count; i++) {
        struct finding_event *event = &story->events.items[i];
        int64_t graph = field_number(event->extra, "graph_launch");
        if (graph >= 0)
            tree_number(&event->extra, "graph_launch",
                        (size_t)graph < old.events.count ? moved_to[graph] : UNKNOWN);
        if (has_role(event, "noticed"))
            story_blame(story, event);
    }
    if (moved_to[old.cause] != UNKNOWN)
        story->cause = (size_t)moved_to[old.cause];
}

static void reword(struct finding *story, const struct gpu_fault *fault, size_t matches,
                   bool certain) {
    const char *kernel = fault->kernel ? bare_name(readable_name(fault->kernel)) : NULL;
    story->message = pool_format("%s in %s%s killed the context", fault->exception,
                                 kernel ? "kernel " : "a kernel", kernel ? kernel : "");
    if (story->result)
        story->message =
            pool_format("%s: %s", story->message, describe_error(story->error, story->result));
    if (helps[fault->kind])
        story->help = helps[fault->kind];
    if (matches && !certain)
        story->message =
            pool_format("%s; %s", story->message, describe_count(matches, "suspect", "suspects"));
    if (matches > 1)
        story_remark(story,
                     "the core dump fits each of these launches, and cannot tell them apart");
    if (!matches) {
        story->message = pool_format("%s, and ctxsan cannot tell which launch", story->message);
        story_remark(story, "no launch that ctxsan kept fits the core dump");
    }
    if (fault->other_grids)
        story_remark(story,
                     "another launch faulted at the same moment; mend this one and run again");
}

static void join_fault(struct finding *story, const struct gpu_fault *fault, bool *kept) {
    size_t matches = gpu_fault_match(story, fault, kept);
    /* The launch that faulted may be a twin of this one that dropped out of the history. */
    bool certain = matches == 1 && !field_flag(story->extra, "overflowed");
    for (size_t i = 0; i < story->events.count; i++) {
        struct finding_event *event = &story->events.items[i];
        if (!event_is_launch(event))
            continue;
        kept[i] |= !matches;
        event->role = certain ? "cause" : "suspect";
        if (certain && kept[i])
            story_blame(story, event);
    }
    choose_companions(story, kept);
    const struct finding_event added = fault_event(fault, matches);
    keep_events(story, kept, &added);
    reword(story, fault, matches, certain);
    for (size_t i = 0; i < story->events.count; i++) {
        struct finding_event *event = &story->events.items[i];
        if (!certain && has_role(event, "noticed"))
            story_blame(story, event);
        if (certain && fault->kind == FAULT_ADDRESS && has_role(event, "freed"))
            story->help =
                "keep that memory until the kernel has finished, or give it a new pointer";
    }
}

static void admit_no_dump(struct finding *story, const char *why, bool *kept) {
    for (size_t i = 0; i < story->events.count; i++)
        kept[i] = event_is_launch(&story->events.items[i]);
    choose_companions(story, kept);
    keep_events(story, kept, NULL);
    tree_text(&story->extra, "no_dump", why);
    story_remark(story, "%s: %s",
                 count_launches(story) > 1 ? "ctxsan cannot tell which suspect faulted"
                                           : "the place in the kernel is not known",
                 why);
}

/* A name that the program's own settings chose may be used again by another run. */
static bool is_of_another_run(const struct finding *story, const struct gpu_fault *fault) {
    const struct process *process = story->process;
    int64_t from = process->start / 1000000000;
    int64_t to = from + process->last_time / 1000000000 + 1;
    return fault->written && (fault->written < from - CLOCK_SLACK_SECONDS ||
                              fault->written > to + CLOCK_SLACK_SECONDS);
}

static const struct gpu_fault *read_dump(const struct finding *story, const char *name,
                                         const char **why_not) {
    const char *log = story->process->path, *problem;
    const char *folder = pool_format("%.*s", (int)(path_base(log) - log), log);
    const char *path = *name == '/' ? name : pool_format("%s%s", folder, name);
    const struct gpu_fault *fault =
        core_dump_read(unicode_to_path(path), story->process->cwd, &problem);
    if (fault && *name == '/' && is_of_another_run(story, fault)) {
        fault = NULL;
        problem = "was written by another run";
    }
    *why_not = fault ? NULL : pool_format("the core dump %s %s", path, problem);
    return fault;
}

static void join_story(struct finding *story) {
    const char *name = field_text(story->extra, "core_dump");
    const char *why_not = field_text(story->extra, "no_dump");
    if (!name && !why_not)
        return;
    bool *kept = pool_alloc(story->events.count + 1);
    const struct gpu_fault *fault = name ? read_dump(story, name, &why_not) : NULL;
    if (fault)
        join_fault(story, fault, kept);
    else
        admit_no_dump(story, name ? why_not : pool_format("there is no core dump, as %s", why_not),
                      kept);
}

void gpu_fault_join(struct report *report) {
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        for (size_t j = 0; j < process->findings.count; j++)
            if (story_at(process, j)->check == CHECK_CONTEXT_KILLED)
                join_story(story_at(process, j));
    }
}
