#include "lib/findings/findings.h"

#include "lib/common/suppressions.h"
#include "lib/findings/print.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/trace.h"

#include <stdio.h>

enum {
    MAX_FOLDS = 2048,
    MAX_PRINTED = 50,
    REPEATS_LOGGED = 100
};

struct fold {
    UT_hash_handle hh;
    uint64_t key;
    uint32_t id; /* 0: not in the log */
    uint64_t count, logged_count;
};

static void log_count(struct model *model, struct fold *fold) {
    if (!fold->id || fold->count == fold->logged_count)
        return;
    log_begin(&model->log, LOG_FINDING, "repeat");
    log_number(&model->log, "finding", fold->id);
    log_number(&model->log, "count", (int64_t)fold->count);
    log_end(&model->log);
    fold->logged_count = fold->count;
}

void findings_flush(struct model *model) {
    for (struct fold *fold = model->folds; fold; fold = fold->hh.next)
        log_count(model, fold);
}

static void repeat(struct model *model, struct fold *fold) {
    fold->count++;
    /* In a log that is filling up, the room is better spent on new findings. */
    bool early = fold->count <= REPEATS_LOGGED && model->log.size < model->log.limit / 4;
    if (early || (fold->count >= fold->logged_count + fold->logged_count / 4 &&
                  model->log.size < model->log.limit / 2))
        log_count(model, fold);
}

bool finding_open(struct finding *finding, struct model *model, enum check check,
                  enum severity severity, uint64_t key) {
    key = hash_mix(hash_mix(check, (uint64_t)severity << 8), key);
    severity = options_severity(model->options, check, severity);
    if (severity == SEVERITY_OFF)
        return false;
    struct fold *fold;
    HASH_FIND(hh, model->folds, &key, sizeof key, fold);
    if (fold) {
        repeat(model, fold);
        return false;
    }
    if (HASH_COUNT(model->folds) < MAX_FOLDS && (fold = memory_get(sizeof *fold))) {
        *fold = (struct fold){.key = key, .count = 1, .logged_count = 1};
        HASH_ADD(hh, model->folds, key, sizeof key, fold);
    }
    if (!fold || !HASH_HOLDS(hh, fold)) {
        memory_put(fold, sizeof *fold);
        model->found[severity]++;
        log_lose(&model->log, LOG_FINDING, "there is no room for more distinct findings", 1);
        return false;
    }
    *finding = (struct finding){.model = model, .fold = fold, .check = check, .severity = severity};
    return true;
}

void finding_cite(struct finding *finding, struct context *context) {
    for (unsigned i = 0; i < finding->context_count; i++)
        if (finding->contexts[i] == context)
            return;
    if (context && finding->context_count < MAX_CITED)
        finding->contexts[finding->context_count++] = context;
}

void finding_add_event(struct finding *finding, const char *role, const struct event *event,
                       struct context *context) {
    finding_cite(finding, context);
    if (!event->call || finding->event_count == MAX_FINDING_EVENTS)
        return;
    struct finding_event *added = &finding->events[finding->event_count++];
    snprintf(added->role, sizeof added->role, "%s", role);
    added->event = *event;
    added->context = context ? context->id : 0;
}

void finding_blame(struct finding *finding) {
    finding->cause = finding->event_count ? finding->event_count - 1 : 0;
}

void finding_add_bound(struct finding *finding, const struct thread *thread,
                       const struct stack_slot *slot) {
    struct event event = thread_event(thread, RELAXED_LOAD(slot->bound));
    finding_add_event(finding, "made current", &event, context_of_slot(finding->model, slot));
}

void finding_add_created(struct finding *finding, struct context *context) {
    if (context)
        finding_add_event(finding, context->adopted ? "first seen" : "created", &context->created,
                          context);
}

void finding_add_ended(struct finding *finding, struct context *context) {
    if (context)
        finding_add_event(finding, context_how_ended(context), &context->ended, context);
}

void finding_add_made(struct finding *finding, const struct resource *resource) {
    if (finding->resource_count < MAX_CITED)
        finding->resources[finding->resource_count++] = resource;
    char role[sizeof finding->events->role];
    snprintf(role, sizeof role, "%s created", handle_kind_names[resource->kind]);
    finding_add_event(finding, role, &resource->made,
                      context_by_id(finding->model, resource->context));
}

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
    log_close(log, '}');
}

static void write_finding(struct finding *finding) {
    struct model *model = finding->model;
    struct log *log = &model->log;
    for (unsigned i = 0; i < finding->context_count; i++)
        context_log(model, finding->contexts[i], LOG_FINDING);
    for (unsigned i = 0; i < finding->event_count; i++)
        log_stack(log, LOG_FINDING, finding->events[i].event.stack);
    uint32_t id = HASH_COUNT(model->folds);
    int64_t time = finding->event_count ? finding->events[0].event.time : TIME_UNKNOWN;
    log_begin(log, LOG_FINDING, "finding");
    log_number(log, "id", id);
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
        log_close(log, '}');
    }
    log_close(log, ']');
    log_number(log, "cause", finding->cause);
    if (log_end(log))
        finding->fold->id = id;
    trace_flush_all(model); /* the driver may crash next */
}

static bool any_rule_matches(const struct finding *finding, const char *name) {
    const struct model *model = finding->model;
    for (size_t i = 0; i < model->suppression_count; i++)
        if (suppression_matches(&model->suppressions[i], finding->check, name))
            return true;
    return false;
}

static bool is_suppressed(const struct finding *finding) {
    struct model *model = finding->model;
    for (unsigned i = 0; model->suppression_count && i < finding->event_count; i++) {
        const struct stack *stack = model_stack(model, &finding->events[i].event);
        for (unsigned j = 0; stack && j < stack->count; j++) {
            const struct module *module = stack->frames[j]->module;
            char name[FUNCTION_NAME_SIZE];
            if ((module && (any_rule_matches(finding, module->path) ||
                            any_rule_matches(finding, path_base(module->path)) ||
                            any_rule_matches(finding, module->library->name))) ||
                (frame_function(model, stack->frames[j], name) && any_rule_matches(finding, name)))
                return true;
        }
    }
    return false;
}

static void announce(const struct finding *finding) {
    struct model *model = finding->model;
    enum verbosity verbosity = model->options->verbosity;
    if (verbosity == VERBOSITY_QUIET ||
        (finding->severity == SEVERITY_NOTE && verbosity != VERBOSITY_NOTES))
        return;
    if (++model->printed <= MAX_PRINTED)
        finding_print(finding);
    else if (model->printed == MAX_PRINTED + 1)
        model->log.sink.say("ctxsan: further findings go to the log only\n");
}

void finding_close(struct finding *finding, const char *help, const char *format, ...) {
    struct model *model = finding->model;
    struct text message = text_in(finding->message, sizeof finding->message);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    finding->help = help;
    if (!checks[finding->check].derived)
        write_finding(finding);
    if (is_suppressed(finding)) {
        model->suppressed++;
        return;
    }
    model->found[finding->severity]++;
    announce(finding);
    if (finding->severity == SEVERITY_ERROR)
        model->host.on_error();
}
