#include "tools/ctxsan/formats/json_parts.h"

#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"

static void write_cupti_ids(struct json *json, const struct process *process,
                            const struct context *context) {
    bool drivers = context->cupti_source == intern("driver");
    const char *missing =
        context_has_drivers_ids(context) ? NULL : context_cupti_missing(process, context);
    json_open_line(json, "cupti", '{');
    json_number(json, "context_id",
                drivers ? context->cupti_context : real_cupti_id(process, context->cupti_context));
    json_number(json, "device_id",
                drivers ? context->cupti_device : real_cupti_id(process, context->cupti_device));
    if (context->cupti_source)
        json_text(json, "source", context->cupti_source);
    if (missing)
        json_text(json, "missing", missing);
    else if (context->auto_boost != UNKNOWN)
        json_flag(json, "auto_boost", context->auto_boost);
    if (process_has_stand_in_cupti(process) && !drivers) {
        json_number(json, "stand_in_context_id", context->cupti_context);
        json_number(json, "stand_in_device_id", context->cupti_device);
    }
    json_close(json, '}');
}

static void write_holders(struct json *json, const struct context *context) {
    struct tally {
        const char *library;
        int64_t retains, releases;
    };
    ARRAY(struct tally) holders = {0};
    for (const struct step *step = context->history; step; step = step->next) {
        if (step->kind != STEP_RETAINED && step->kind != STEP_RELEASED)
            continue;
        size_t i = 0;
        while (i < holders.count && holders.items[i].library != step->holder)
            i++;
        if (i == holders.count)
            ARRAY_ADD(holders, (struct tally){step->holder, 0, 0});
        holders.items[i].retains += step->kind == STEP_RETAINED;
        holders.items[i].releases += step->kind == STEP_RELEASED;
    }
    json_open(json, "holders", '[');
    for (size_t i = 0; i < holders.count; i++) {
        json_open_line(json, NULL, '{');
        json_text(json, "library", holders.items[i].library);
        json_number(json, "retains", holders.items[i].retains);
        json_number(json, "releases", holders.items[i].releases);
        json_close(json, '}');
    }
    json_close(json, ']');
    pool_free(holders.items);
}

static void write_history(struct json *json, struct report *report, const struct process *process,
                          const struct context *context) {
    json_open(json, "history", '[');
    json_event(json, report, process,
               &(struct finding_event){.role = describe_beginning(context),
                                       .event = context->began,
                                       .context = context});
    for (const struct step *step = context->history; step; step = step->next)
        json_event(json, report, process,
                   &(struct finding_event){.role = describe_step(context, step),
                                           .event = step->event,
                                           .context = context});
    json_close(json, ']');
}

static void write_context(struct json *json, struct report *report, const struct process *process,
                          const struct context *context) {
    struct opening opening = json_tells_holdings(json, report)
                                 ? context_opening(report, process, context)
                                 : (struct opening){0};
    bool with_history = report->request->context != UNKNOWN;
    (with_history ? json_open : json_open_line)(json, NULL, '{');
    json_number(json, "id", context->id);
    json_handle(json, "handle", context->handle);
    json_text(json, "kind", context_kind_names[context->kind]);
    json_number(json, "device", context->device->ordinal);
    json_number(json, "driver_id", context->driver_id);
    write_cupti_ids(json, process, context);
    if (context->kind == CONTEXT_GREEN) {
        json_number(json, "primary", context->primary ? context->primary->id : UNKNOWN);
        json_number(json, "sm_count", context->sm_count);
    }
    if (context->kind == CONTEXT_PRIMARY)
        write_holders(json, context);
    json_text(json, "label", event_label(&context->began));
    if (context->unlisted)
        json_number(json, "unlisted", (int64_t)context->unlisted);
    json_flag(json, "adopted", context->adopted);
    json_flag(json, "worked", context->worked);
    json_flag(json, "stray", context->stray);
    json_number(json, "began", context->began.time);
    json_number(json, "ended", context->end ? context_finish(process, context) : UNKNOWN);
    json_number(json, "cost", context_cost(context));
    json_number(json, "estimated_memory", context_memory(context));
    json_frame(json, "opened_at", report, opening.frame);
    json_text(json, "opened_by", opening.by);
    if (with_history)
        write_history(json, report, process, context);
    json_close(json, '}');
}

static void write_software(struct json *json, const struct process *process) {
    json_number(json, "driver_version", process->driver_version);
    if (process->python_version) {
        json_open_line(json, "python", '{');
        json_text(json, "version", process->python_version);
        json_flag(json, "supported", process->python_supported);
        json_close(json, '}');
    } else {
        json_null(json, "python");
    }
    if (process->cupti.path || process->cupti.version != UNKNOWN) {
        json_open_line(json, "cupti", '{');
        json_text(json, "path", process->cupti.path);
        json_number(json, "version", process->cupti.version);
        json_flag(json, "stand_in", process_has_stand_in_cupti(process));
        json_text(json, "thread_id_type", process->cupti.thread_id_type);
        json_close(json, '}');
    } else {
        json_null(json, "cupti");
    }
}

static void write_devices(struct json *json, const struct process *process) {
    json_open(json, "devices", '[');
    for (size_t i = 0; i < process->devices.count; i++) {
        const struct device *device = process->devices.items[i].record;
        json_open_line(json, NULL, '{');
        json_number(json, "device", device->ordinal);
        json_text(json, "uuid", device->uuid);
        json_text(json, "name", device->name);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_last_failure(struct json *json, struct report *report,
                               const struct process *process) {
    const struct failure *failure = process_last_failure(report, process);
    if (!failure || !failure->event.call) {
        json_null(json, "last_failure");
        return;
    }
    const struct finding *finding = failure->story ? failure->story->folded_into : NULL;
    json_open(json, "last_failure", '{');
    json_number(json, "result", failure->result);
    json_text(json, "error", failure->error);
    json_number(json, "finding",
                finding && !finding->suppressed_by ? (int64_t)finding->order : UNKNOWN);
    json_open(json, "events", '[');
    json_event(json, report, process,
               &(struct finding_event){.role = "failed", .event = failure->event});
    json_close(json, ']');
    json_close(json, '}');
}

void json_process(struct json *json, struct report *report, const struct process *process) {
    static const char *const endings[] = {[ENDING_EXITED] = "exited",
                                          [ENDING_UNKNOWN] = "unknown",
                                          [ENDING_KILLED] = "killed",
                                          [ENDING_RUNNING] = "running"};
    json_open(json, NULL, '{');
    json_number(json, "pid", process->pid);
    json_number(json, "ppid", process->ppid);
    json_text(json, "host", process->host);
    json_number(json, "rank", process->rank);
    json_number(json, "local_rank", process->local_rank);
    json_number(json, "world_size",
                process->setup.world_size > 0 ? process->setup.world_size : UNKNOWN);
    json_text(json, "launcher", process->setup.launcher);
    json_open_line(json, "command", '[');
    for (size_t i = 0; i < process->arguments.count; i++)
        json_text(json, NULL, process->arguments.items[i]);
    json_close(json, ']');
    json_text(json, "log", process->path);
    json_number(json, "start", process->start - report->start);
    json_flag(json, "forked", process->forked);
    json_flag(json, "complete", process_is_complete(process));
    json_text(json, "ending",
              endings[process->ending == ENDING_RUNNING && process->setup.out_of_sight
                          ? ENDING_UNKNOWN
                          : process->ending]);
    json_number(json, "status", process->status);
    json_number(json, "signal", process->signal);
    write_last_failure(json, report, process);
    write_software(json, process);
    write_devices(json, process);
    json_memory(json, report, process);
    /* The page has its own, smaller form of them. */
    json_open(json, "contexts", '[');
    for (size_t i = 0; i < process->contexts.count && !json->in_html; i++) {
        const struct context *context = context_at(process, i);
        if (report->request->context == UNKNOWN || report->request->context == context->id)
            write_context(json, report, process, context);
    }
    json_close(json, ']');
    json_close(json, '}');
}
