#include "tools/ctxsan/report/describe.h"

#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/util/files.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum {
    MAX_LISTED = 8,
    MAX_COMMAND = 200
};

const char *describe_count(uint64_t count, const char *singular, const char *plural) {
    return pool_format("%" PRIu64 " %s", count, count == 1 ? singular : plural);
}

const char *describe_duration(int64_t nanoseconds) {
    double value = (double)nanoseconds;
    return nanoseconds < 0       ? "?"
           : value < 999500      ? pool_format("%.0f us", value / 1e3)
           : value < 999500000.0 ? pool_format("%.3g ms", value / 1e6)
                                 : pool_format("%.2f s", value / 1e9);
}

const char *describe_size(int64_t bytes) {
    double mebibytes = (double)bytes / (1 << 20);
    return bytes < 0          ? "?"
           : mebibytes < 1024 ? pool_format("%.0f MiB", mebibytes)
                              : pool_format("%.1f GiB", mebibytes / 1024);
}

const char *describe_date(int64_t nanoseconds) {
    time_t seconds = nanoseconds / 1000000000;
    char text[64] = "?";
    struct tm local;
    if (localtime_r(&seconds, &local))
        strftime(text, sizeof text, "%F %T %Z", &local);
    return intern(text);
}

const char *describe_command(const char *const *arguments, size_t count) {
    const char *text = count ? "" : "?";
    for (size_t i = 0; i < count; i++) {
        if (strlen(text) > MAX_COMMAND)
            return pool_format("%s ...", text);
        const char *quote = !*arguments[i] || strpbrk(arguments[i], " \t\n") ? "'" : "";
        text = pool_format("%s%s%s%.*s%s%s", text, i ? " " : "", quote, MAX_COMMAND, arguments[i],
                           strlen(arguments[i]) > MAX_COMMAND ? "..." : "", quote);
    }
    return text;
}

const char *describe_thread(const struct thread *thread) {
    if (!*thread->name)
        return pool_format("thread %" PRId64, thread->tid);
    return pool_format("thread \"%s\" (tid %" PRId64 ")", thread->name, thread->tid);
}

const char *describe_process(const struct process *process) {
    if (process->rank == UNKNOWN)
        return pool_format("pid %d on %s", process->pid, process->host);
    return pool_format("rank %d (pid %d on %s)", process->rank, process->pid, process->host);
}

static int by_value(const void *left, const void *right) {
    return COMPARE(*(const int *)left, *(const int *)right);
}

static const char *describe_ranges(const char *noun, int *numbers, size_t count) {
    array_sort(numbers, count, sizeof *numbers, by_value);
    const char *text = pool_format("%s%s", noun, numbers[0] == numbers[count - 1] ? "" : "s");
    for (size_t first = 0, last = 0, listed = 0; first < count; first = ++last) {
        if (listed++ == MAX_LISTED)
            return pool_format("%s and %zu more", text, count - first);
        while (last + 1 < count && numbers[last + 1] <= (int64_t)numbers[last] + 1)
            last++;
        text = pool_format("%s%s %d", text, first ? "," : "", numbers[first]);
        if (numbers[last] != numbers[first])
            text = pool_format("%s-%d", text, numbers[last]);
    }
    return text;
}

const char *describe_processes(const struct process_list *list) {
    ARRAY(int) ranks = {0}, pids = {0};
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->rank == UNKNOWN)
            ARRAY_ADD(pids, list->items[i]->pid);
        else
            ARRAY_ADD(ranks, list->items[i]->rank);
    }
    return pool_format("%s%s%s",
                       ranks.count ? describe_ranges("rank", ranks.items, ranks.count) : "",
                       ranks.count && pids.count ? " and " : "",
                       pids.count ? describe_ranges("pid", pids.items, pids.count) : "");
}

const char *describe_ending(const struct process *process) {
    switch (process->ending) {
    case ENDING_EXITED:
        return process->status == UNKNOWN ? "exited"
                                          : pool_format("exited with status %d", process->status);
    case ENDING_KILLED:
        return pool_format("killed by signal %d (%s)", process->signal, strsignal(process->signal));
    case ENDING_RUNNING:
        return process->setup.out_of_sight ? "may still be running" : "still running";
    default:
        return "ending unknown";
    }
}

const char *describe_function(const struct frame *frame) {
    return frame->function ? frame->function : "??";
}

const char *describe_file(const struct report *report, const struct frame *frame) {
    if (!frame->path)
        return frame->file;
    const char *packages = strstr(frame->path, "-packages/");
    if (packages)
        return packages + strlen("-packages/");
    const char *near = path_within(frame->path, report->cwd);
    if (!near && report->first)
        near = path_within(frame->path, report->first->cwd);
    if (near)
        return near;
    return starts_with(frame->file, "./") ? frame->file + 2 : frame->file;
}

const char *describe_place(const struct report *report, const struct frame *frame) {
    if (frame->line)
        return pool_format("%s:%d", describe_file(report, frame), frame->line);
    if (frame->python)
        return describe_file(report, frame);
    if (!frame->binary)
        return pool_format("0x%" PRIx64, frame->offset);
    if (frame->function)
        return path_base(frame->binary->path);
    return pool_format("%s+0x%" PRIx64 "%s", path_base(frame->binary->path), frame->offset,
                       frame->binary->state == BINARY_REBUILT ? " (rebuilt since the run)" : "");
}

const char *describe_context(const struct process *process, const struct context *context) {
    const struct device *device = context->device;
    const char *text = context_kind_names[context->kind];
    if (context->adopted)
        text = pool_format("%s, origin not seen", text);
    if (context->kind == CONTEXT_GREEN && context->sm_count != UNKNOWN)
        text = pool_format("%s, %d SMs", text, context->sm_count);
    if (device->ordinal != UNKNOWN)
        text = pool_format("%s, GPU %d", text, device->ordinal);
    if (device->name)
        text = pool_format("%s (%s)", text, device->name);
    if (context_cupti_missing(process, context))
        return context->driver_id == UNKNOWN
                   ? text
                   : pool_format("%s, driver ID %" PRId64, text, context->driver_id);
    text = pool_format("%s, CUPTI context %" PRId64, text, context->cupti_context);
    return context->cupti_device == UNKNOWN
               ? text
               : pool_format("%s, device %d", text, context->cupti_device);
}

const char *describe_opening(const struct report *report, struct opening opening) {
    if (!opening.frame)
        return "?";
    const char *text = describe_place(report, opening.frame);
    if (opening.frame->function)
        text = pool_format("%s (%s)", text, short_name(opening.frame->function, NAME_WIDTH));
    return opening.indirect ? pool_format("%s, going by its %s", text, opening.by) : text;
}

const char *describe_state(const struct process *process, const struct context *context) {
    if (context->stray)
        return "stray";
    if (context->end)
        return "ended";
    if (process->ending == ENDING_RUNNING)
        return "alive";
    bool leaked = context->kind != CONTEXT_PRIMARY && !context->adopted;
    return leaked && process->ending == ENDING_EXITED ? "never destroyed" : "kept to the end";
}

const char *describe_resource(const struct process *process, const struct resource *resource) {
    const char *text = pool_format("%s 0x%" PRIx64, resource->kind, resource->handle);
    if (resource->context != UNKNOWN)
        text = pool_format("%s of context #%" PRId64, text, resource->context);
    if (resource->size > 0)
        text = pool_format("%s, %" PRId64 " bytes", text, resource->size);
    if (resource->library)
        text = pool_format("%s, made by %s", text, resource->library);
    if (resource->cupti_id != UNKNOWN && resource->cupti_source == intern("driver"))
        text = pool_format("%s, driver ID %" PRId64, text, resource->cupti_id);
    else if (real_cupti_id(process, resource->cupti_id) != UNKNOWN)
        text = pool_format("%s, CUPTI ID %" PRId64, text, resource->cupti_id);
    return text;
}

/* With two contexts in a story, or a resource, a bare "created" would not say which. */
const char *describe_role(const struct finding *finding, size_t event) {
    const struct finding_event *told = &finding->events.items[event];
    bool beside_resource = finding->resources.count && !strcmp(told->role, "created");
    if (!told->context || (finding->contexts.count < 2 && !beside_resource))
        return told->role;
    return pool_format("context #%" PRId64 ": %s", told->context->id, told->role);
}

const char *describe_call(struct report *report, const struct event *event) {
    const char *own = event_stack(report, event)->api_call;
    return own ? pool_format("%s (%s)", own, event->call) : event->call;
}

const char *describe_error(const char *error, int result) {
    return pool_format("%s (%d)", error, result);
}

const char *describe_labels(const struct labels *labels) {
    const char *text = "";
    for (size_t i = 0; i < labels->all.count; i++)
        text = pool_format("%s%s\"%s\"", text, i ? " > " : "", labels->all.items[i]);
    return text;
}

/* (8, 1, 1) is written as a launch would have it: 8. */
static const char *describe_dimensions(const cJSON *list) {
    int64_t sizes[3] = {UNKNOWN, 1, 1};
    const cJSON *item = list ? list->child : NULL;
    for (size_t i = 0; item && i < COUNT_OF(sizes); i++, item = item->next)
        sizes[i] = item_number(item);
    if (sizes[0] == UNKNOWN)
        return NULL;
    if (sizes[2] != 1)
        return pool_format("(%" PRId64 ", %" PRId64 ", %" PRId64 ")", sizes[0], sizes[1], sizes[2]);
    return sizes[1] != 1 ? pool_format("(%" PRId64 ", %" PRId64 ")", sizes[0], sizes[1])
                         : pool_format("%" PRId64, sizes[0]);
}

const char *describe_kernel(const struct report *report, const struct finding_event *event,
                            size_t width) {
    const char *kernel = field_peek(event->extra, "kernel");
    return kernel && !report->request->full_stacks ? short_name(kernel, width) : kernel;
}

const char *describe_stream(const struct finding_event *event) {
    int64_t id = field_number(event->extra, "stream");
    const char *name = field_peek(event->extra, "stream");
    if (id != UNKNOWN)
        return pool_format("stream %" PRId64, id);
    return !name || strstr(name, "stream") ? name : pool_format("stream %s", name);
}

const char *describe_launch(const struct report *report, const struct finding_event *event) {
    const char *text = describe_kernel(report, event, NAME_WIDTH), *stream = describe_stream(event);
    const char *grid = describe_dimensions(field(event->extra, "grid"));
    const char *block = describe_dimensions(field(event->extra, "block"));
    int64_t count = field_number(event->extra, "count");
    if (grid && block)
        text = pool_format("%s<<<%s, %s>>>", text ? text : "a kernel", grid, block);
    if (stream)
        text = pool_format("%s%son %s", text ? text : "", text ? " " : "", stream);
    if (text && count > 1)
        text = pool_format(
            "%s, %" PRId64 " times%s", text, count,
            grid && field_flag(event->extra, "varied") ? " (the sizes are the latest's)" : "");
    return text;
}

/* Most roles are participles, but not all. */
static const char *joint(const char *role) {
    if (!strcmp(role, "suspect") || !strcmp(role, "cause"))
        return ": ";
    return !strcmp(role, "failed") ? " in " : " by ";
}

const char *describe_event(struct report *report, const struct finding *finding, size_t index) {
    const struct finding_event *told = &finding->events.items[index];
    if (told->heading)
        return told->heading;
    const char *text =
        pool_format("%s%s%s on %s", describe_role(finding, index), joint(told->role),
                    describe_call(report, &told->event), describe_thread(told->event.thread));
    const char *label = event_label(&told->event);
    if (told->process)
        text = pool_format("%s in %s", text, describe_process(told->process));
    if (label && label != finding_label(finding))
        text = pool_format("%s during \"%s\"", text, label);
    return told->event.reused ? pool_format("%s (" REUSED_PHRASE ")", text) : text;
}

const char *describe_beginning(const struct context *context) {
    if (context->adopted)
        return "first seen";
    return context->kind == CONTEXT_PRIMARY ? "activated" : "created";
}

const char *describe_step(const struct context *context, const struct step *step) {
    static const char *const roles[] = {[STEP_BOUND] = "made current",
                                        [STEP_RETAINED] = "retained",
                                        [STEP_RELEASED] = "released",
                                        [STEP_RESET] = "reset",
                                        [STEP_ENDED] = "destroyed"};
    return step->kind == STEP_ENDED && context->kind == CONTEXT_PRIMARY ? "ended"
                                                                        : roles[step->kind];
}
