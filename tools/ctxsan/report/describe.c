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
        return "still running";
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
    return pool_format("%s (%s)%s%s", describe_place(report, opening.frame),
                       describe_function(opening.frame), opening.indirect ? ", going by its " : "",
                       opening.indirect ? opening.by : "");
}

const char *describe_state(const struct process *process, const struct context *context) {
    if (context->stray)
        return "stray";
    return context->end ? "ended" : process->ending == ENDING_RUNNING ? "alive" : "left open";
}

const char *describe_resource(const struct process *process, const struct resource *resource) {
    const char *text = pool_format("%s 0x%" PRIx64, resource->kind, resource->handle);
    if (resource->context != UNKNOWN)
        text = pool_format("%s of context #%" PRId64, text, resource->context);
    if (resource->size > 0)
        text = pool_format("%s, %" PRId64 " bytes", text, resource->size);
    if (resource->library)
        text = pool_format("%s, made by %s", text, resource->library);
    if (real_cupti_id(process, resource->cupti_id) != UNKNOWN)
        text = pool_format("%s, CUPTI ID %" PRId64, text, resource->cupti_id);
    return text;
}

/* With two contexts in a story, a bare "created" would not say which. */
const char *describe_role(const struct finding *finding, size_t event) {
    const struct finding_event *told = &finding->events.items[event];
    if (finding->contexts.count < 2 || !told->context)
        return told->role;
    return pool_format("context #%" PRId64 ": %s", told->context->id, told->role);
}

const char *describe_call(struct report *report, const struct event *event) {
    (void)report;
    return event->call;
}

const char *describe_event(struct report *report, const struct finding *finding, size_t index) {
    const struct finding_event *told = &finding->events.items[index];
    if (told->heading)
        return told->heading;
    return pool_format("%s by %s on %s%s%s%s", describe_role(finding, index),
                       describe_call(report, &told->event), describe_thread(told->event.thread),
                       told->process ? " in " : "",
                       told->process ? describe_process(told->process) : "",
                       told->event.reused ? " (" REUSED_PHRASE ")" : "");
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

const char *describe_verdict(const struct report *report) {
    if (!report->processes.count && report->coverage.unlogged)
        return report->coverage.summary;
    if (!report->processes.count)
        return "no process called CUDA, so nothing was checked";
    const char *text =
        pool_format("%s, %s, %s", describe_count(report->totals[SEVERITY_ERROR], "error", "errors"),
                    describe_count(report->totals[SEVERITY_WARNING], "warning", "warnings"),
                    describe_count(report->totals[SEVERITY_NOTE], "note", "notes"));
    if (report->processes.count > 1)
        text = pool_format("%s in %zu processes", text, report->processes.count);
    if (report->request->baseline)
        text = pool_format("%s; %zu more in the baseline, %zu fixed since", text, report->known,
                           report->fixed);
    if (report->suppressed.count)
        text = pool_format("%s; %zu suppressed", text, report->suppressed.count);
    const char *unseen = report->coverage.summary;
    return unseen ? pool_format("%s; %s", text, unseen) : text;
}
