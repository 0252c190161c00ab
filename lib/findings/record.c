#include "lib/findings/record.h"

#include "lib/model/contexts.h"
#include "lib/model/trace.h"

static void add_resource(struct model *model, const struct resource *resource) {
    struct log *log = &model->log;
    const struct library *library = model_library(model, &resource->made);
    log_open(log, NULL, '{');
    log_string(log, "kind", handle_kind_names[resource->kind]);
    log_hex(log, "handle", resource->handle);
    log_number_or_null(log, "context", resource->context, resource->context);
    log_string(log, "library", library ? library->name : NULL);
    log_number_or_null(log, "size", (int64_t)resource->size, resource->kind >= HANDLE_MEMORY);
    log_number_or_null(log, "cupti_id", resource->cupti_id, resource->cupti_id != UNKNOWN);
    if (resource->cupti_id != UNKNOWN)
        log_string(log, "source",
                   model->options->cupti_eager && model->cupti_name ? "cupti" : "driver");
    log_close(log, '}');
}

static void add_extras(struct log *log, const struct finding *finding) {
    const struct failure *failure = finding->failure;
    if (failure) {
        log_number(log, "result", failure->result);
        log_string(log, "error", result_name(failure->result));
    }
    if (failure && failure->driver_log)
        log_string(log, "driver_log", failure->driver_log);
    if (finding->remark_count) {
        log_open(log, "remarks", '[');
        for (unsigned i = 0; i < finding->remark_count; i++)
            log_string(log, NULL, finding->remarks[i]);
        log_close(log, ']');
    }
    text_add(&log->line, finding->fields ? finding->fields : "");
}

bool finding_log(const struct finding *finding, uint32_t id, uint32_t fold) {
    struct model *model = finding->model;
    struct log *log = &model->log;
    for (unsigned i = 0; i < finding->context_count; i++)
        context_log(model, finding->contexts[i], LOG_FINDING);
    for (unsigned i = 0; i < finding->event_count; i++)
        log_stack(log, LOG_FINDING, finding->events[i].event.stack);
    int64_t time = finding->event_count ? finding->events[0].event.time : TIME_UNKNOWN;
    log_begin(log, LOG_FINDING, "finding");
    log_number(log, "id", id);
    if (fold != id)
        log_number(log, "fold", fold);
    log_number(log, "time", time == TIME_UNKNOWN ? model->host.now() : time);
    log_string(log, "check", checks[finding->check].name);
    log_string(log, "severity", severity_names[finding->severity]);
    log_string(log, "message", finding->message);
    log_string(log, "help", finding->help);
    log_open(log, "contexts", '[');
    for (unsigned i = 0; i < finding->context_count; i++)
        log_number(log, NULL, finding->contexts[i]->id);
    log_close(log, ']');
    log_open(log, "resources", '[');
    for (unsigned i = 0; i < finding->resource_count; i++)
        add_resource(model, finding->resources[i]);
    log_close(log, ']');
    log_open(log, "events", '[');
    for (unsigned i = 0; i < finding->event_count; i++) {
        const struct finding_event *added = &finding->events[i];
        log_open(log, NULL, '{');
        log_string(log, "role", added->role);
        log_number_or_null(log, "context", added->context, added->context);
        log_event(log, &added->event);
        if (added->kernel)
            log_string(log, "kernel", added->kernel);
        if (added->detail)
            log_string(log, "detail", added->detail);
        text_add(&log->line, added->fields ? added->fields : "");
        log_close(log, '}');
    }
    log_close(log, ']');
    log_number(log, "cause", finding->cause);
    add_extras(log, finding);
    bool written = log_end(log);
    trace_flush_all(model); /* the driver may crash next */
    return written;
}
