/* One function for each type of record. Each returns what is wrong with it, or NULL. */
#include "tools/log.h"

#include "tools/contexts.h"

#include <string.h>

struct record {
    struct report *report;
    struct process *process;
    const cJSON *json;
};

static void *lookup(const struct id_table *table, const cJSON *json, const char *name) {
    return id_table_find(table, field_number(json, name));
}

static const char *add_by_id(struct id_table *table, const cJSON *json, void *object) {
    int64_t id = field_number(json, "id");
    if (id == UNKNOWN || id_table_find(table, id))
        return "its id is missing or already taken";
    id_table_add(table, id, object);
    return NULL;
}

static int64_t read_time(struct process *process, const cJSON *json) {
    int64_t time = field_number(json, "time");
    if (time > process->last_time)
        process->last_time = time;
    return time;
}

static struct thread read_thread_fields(const cJSON *json) {
    return (struct thread){field_text_or(json, "thread_name", ""), field_hex(json, "pthread"),
                           field_number(json, "thread")};
}

static struct event read_event(const struct record *record, const cJSON *json) {
    struct thread thread = read_thread_fields(json);
    void **shared = map_slot(&record->report->threads, &thread, sizeof thread);
    if (!*shared)
        *shared = memcpy(pool_alloc(sizeof thread), &thread, sizeof thread);
    return (struct event){.call = field_text_or(json, "call", "an unknown call"),
                          .thread = *shared,
                          .stack = lookup(&record->process->stacks, json, "stack"),
                          .time = read_time(record->process, json),
                          .reused = field_flag(json, "reused")};
}

/* A context whose device the driver would not tell gets one with an UNKNOWN ordinal. */
static struct device *device_of(const struct record *record) {
    int ordinal = field_int(record->json, "device");
    struct device *device = id_table_find(&record->process->devices, ordinal);
    if (!device) {
        device = pool_alloc(sizeof *device);
        *device =
            (struct device){.ordinal = ordinal, .sm_count = UNKNOWN, .threads_per_sm = UNKNOWN};
        id_table_add(&record->process->devices, ordinal, device);
    }
    return device;
}

static struct context *context_of(const struct record *record) {
    return lookup(&record->process->contexts, record->json, "context");
}

static const char *read_python(const struct record *record) {
    struct process *process = record->process;
    process->python_version = field_text_or(record->json, "version", "of an unknown version");
    process->python_supported = field_flag(record->json, "supported");
    if (!process->python_supported)
        report_caveat(record->report, process,
                      "Python %s is not supported, so stacks have native frames only",
                      process->python_version);
    return NULL;
}

static const char *read_module(const struct record *record) {
    const cJSON *json = record->json;
    const char *build_id = field_text(json, "build_id");
    return add_by_id(&record->process->modules, json,
                     stacks_binary(&record->report->stacks, field_text_or(json, "path", "?"),
                                   build_id && *build_id ? build_id : NULL,
                                   field_number(json, "size"), field_number(json, "mtime"),
                                   field_flag(json, "interpreter")));
}

static const char *read_stack(const struct record *record) {
    struct stacks *stacks = &record->report->stacks;
    struct location *locations[4 * MAX_STACK_DEPTH];
    size_t count = 0;
    for (const cJSON *frame = field_items(record->json, "frames");
         frame && count < COUNT_OF(locations); frame = frame->next) {
        const char *file = field_text(frame, "file");
        locations[count++] =
            file ? stacks_python(stacks, field_text_or(frame, "function", "?"), file,
                                 field_int(frame, "line"), record->process->cwd)
                 : stacks_native(stacks, lookup(&record->process->modules, frame, "module"),
                                 field_hex(frame, "offset"));
    }
    return add_by_id(&record->process->stacks, record->json,
                     stacks_share(stacks, locations, count, field_text(record->json, "library")));
}

static const char *read_init(const struct record *record) {
    record->process->init = read_event(record, record->json);
    record->process->driver_version = field_int(record->json, "driver_version");
    return NULL;
}

static const char *read_device(const struct record *record) {
    struct device *device = device_of(record);
    device->uuid = field_text(record->json, "uuid");
    device->name = field_text(record->json, "name");
    device->sm_count = field_int(record->json, "sm_count");
    device->threads_per_sm = field_int(record->json, "threads_per_sm");
    return NULL;
}

static const char *read_cupti(const struct record *record) {
    struct process *process = record->process;
    process->cupti.path = field_text(record->json, "path");
    process->cupti.version = field_int(record->json, "version");
    process->cupti.thread_id_type = field_text(record->json, "thread_id_type");
    double offset = cJSON_GetNumberValue(field(record->json, "clock_offset"));
    process->cupti.clock_offset = offset > -0x1p61 && offset < 0x1p61 ? (int64_t)offset : 0;
    return NULL;
}

static void identify(struct context *context, const cJSON *json) {
    const cJSON *boost = field(json, "auto_boost");
    context->handle = field_hex(json, "handle");
    context->driver_id = field_number(json, "driver_id");
    context->cupti_context = field_number(json, "cupti_context");
    context->cupti_device = field_int(json, "cupti_device");
    context->cupti_missing = field_text(json, "cupti_missing");
    context->auto_boost = (signed char)(cJSON_IsBool(boost) ? cJSON_IsTrue(boost) : UNKNOWN);
}

static const char *read_context(const struct record *record) {
    const cJSON *json = record->json;
    const char *kind_name = field_text_or(json, "kind", "");
    enum context_kind kind = 0;
    while (kind < CONTEXT_KIND_COUNT && strcmp(kind_name, context_kind_names[kind]) != 0)
        kind++;
    if (kind == CONTEXT_KIND_COUNT)
        return "its kind is not created, primary or green";
    struct context *context = pool_alloc(sizeof *context);
    *context = (struct context){.id = field_number(json, "id"),
                                .kind = kind,
                                .device = device_of(record),
                                .primary = lookup(&record->process->contexts, json, "primary"),
                                .began = read_event(record, json),
                                .begin_duration = field_number(json, "duration"),
                                .end_duration = UNKNOWN,
                                .worked_at = UNKNOWN,
                                .sm_count = field_int(json, "sm_count"),
                                .adopted = field_flag(json, "adopted")};
    identify(context, json);
    const char *problem = add_by_id(&record->process->contexts, json, context);
    if (!problem)
        context_count_memory(context, +1);
    return problem;
}

static const char *read_identity(const struct record *record) {
    struct context *context = context_of(record);
    if (context)
        identify(context, record->json);
    return NULL;
}

/* A record may cite a context whose own record was lost; its step is then dropped. */
static struct step *add_step(const struct record *record, enum step_kind kind) {
    struct step *step = pool_alloc(sizeof *step);
    *step = (struct step){.event = read_event(record, record->json),
                          .holder = field_text(record->json, "holder"),
                          .kind = kind,
                          .refused = field_flag(record->json, "refused")};
    struct context *context = context_of(record);
    if (context) {
        *(context->last_step ? &context->last_step->next : &context->history) = step;
        context->last_step = step;
    }
    return step;
}

static const char *read_bound(const struct record *record) {
    add_step(record, STEP_BOUND);
    return NULL;
}

static const char *read_worked(const struct record *record) {
    struct context *context = context_of(record);
    if (context && !context->worked) {
        context->worked = true;
        context->worked_at = read_time(record->process, record->json);
    }
    return NULL;
}

static const char *read_end(const struct record *record) {
    struct context *context = context_of(record);
    if (!context || context->end)
        return NULL;
    context->end = add_step(record, STEP_ENDED);
    context->end_duration = field_number(record->json, "duration");
    context_count_memory(context, -1);
    context->device->clearings += context->kind == CONTEXT_PRIMARY;
    return NULL;
}

static const char *read_retain(const struct record *record) {
    const struct step *step = add_step(record, STEP_RETAINED);
    int64_t id = field_number(record->json, "reference");
    if (id == UNKNOWN)
        return NULL;
    struct device *device = device_of(record);
    struct reference *reference = id_table_find(&record->process->references, id);
    if (!reference) {
        reference = pool_alloc(sizeof *reference);
        id_table_add(&record->process->references, id, reference);
    }
    if (reference->device != device || reference->clearings != device->clearings)
        *reference = (struct reference){step->event,        step->holder,      device,
                                        context_of(record), device->clearings, 0};
    reference->count++;
    return NULL;
}

static const char *read_release(const struct record *record) {
    add_step(record, STEP_RELEASED);
    struct reference *reference = lookup(&record->process->references, record->json, "reference");
    if (reference && reference->count)
        reference->count--;
    return NULL;
}

static const char *read_reset(const struct record *record) {
    add_step(record, STEP_RESET);
    device_of(record)->clearings++;
    return NULL;
}

static void read_story(const struct record *record, struct finding *finding) {
    const struct id_table *contexts = &record->process->contexts;
    for (const cJSON *item = field_items(record->json, "contexts"); item; item = item->next) {
        struct context *context = id_table_find(contexts, item_number(item));
        if (context)
            ARRAY_ADD(finding->contexts, context);
    }
    for (const cJSON *item = field_items(record->json, "resources"); item; item = item->next)
        ARRAY_ADD(finding->resources,
                  (struct resource){field_text_or(item, "kind", "resource"),
                                    field_text(item, "library"), field_hex(item, "handle"),
                                    field_number(item, "context"), field_number(item, "size"),
                                    field_number(item, "cupti_id")});
    for (const cJSON *item = field_items(record->json, "events"); item; item = item->next)
        ARRAY_ADD(finding->events, (struct finding_event){field_text_or(item, "role", "called"),
                                                          read_event(record, item),
                                                          lookup(contexts, item, "context")});
    int64_t cause = field_number(record->json, "cause");
    finding->cause = cause >= 0 && (size_t)cause < finding->events.count ? (size_t)cause : 0;
}

static const char *read_finding(const struct record *record) {
    const cJSON *json = record->json;
    struct finding *finding = pool_alloc(sizeof *finding);
    *finding = (struct finding){.count = 1,
                                .message = field_text_or(json, "message", ""),
                                .help = field_text(json, "help"),
                                .time = read_time(record->process, json),
                                .process = record->process};
    if (!check_from_name(field_text_or(json, "check", ""), &finding->check))
        return pool_format("unknown check \"%s\"", field_text_or(json, "check", ""));
    if (!severity_from_name(field_text_or(json, "severity", ""), &finding->severity))
        return "its severity is not note, warning or error";
    read_story(record, finding);
    return add_by_id(&record->process->findings, json, finding);
}

static const char *read_repeat(const struct record *record) {
    struct finding *finding = lookup(&record->process->findings, record->json, "finding");
    int64_t count = field_number(record->json, "count");
    if (finding && count > (int64_t)finding->count)
        finding->count = (uint64_t)count;
    return NULL;
}

static struct traced_thread *traced_thread(const struct record *record, bool begins) {
    int64_t tid = field_number(record->json, "thread");
    void **slot = map_slot(&record->process->threads_by_tid, &tid, sizeof tid);
    if (!*slot || begins) { /* the system reuses thread IDs */
        struct traced_thread *thread = *slot = pool_alloc(sizeof *thread);
        thread->thread = read_thread_fields(record->json);
        ARRAY_ADD(record->process->threads, thread);
    }
    return *slot;
}

static const char *read_thread(const struct record *record) {
    traced_thread(record, true);
    return NULL;
}

static const char *read_trace(const struct record *record) {
    struct traced_thread *thread = traced_thread(record, false);
    int64_t time = read_time(record->process, record->json);
    int context = field_int(record->json, "context"), depth = field_int(record->json, "depth");
    const char *op = field_peek(record->json, "op");
    if (context == UNKNOWN || (op && !strcmp(op, "exit")))
        context = 0;
    if (time != UNKNOWN)
        ARRAY_ADD(thread->switches,
                  (struct switch_record){time, (uint32_t)context, depth > 0 ? (uint32_t)depth : 0});
    return NULL;
}

static const char *read_gap(const struct record *record) {
    report_caveat(record->report, record->process,
                  "calls to %s (version %d) went unseen: ctxsan does not know that function",
                  field_text_or(record->json, "name", "?"), field_int(record->json, "version"));
    return NULL;
}

static const char *read_lost(const struct record *record) {
    const char *what = field_text_or(record->json, "what", "records");
    struct loss *loss = &record->process->losses[!strcmp(what, "trace")      ? LOSS_TRACE
                                                 : !strcmp(what, "findings") ? LOSS_FINDINGS
                                                                             : LOSS_RECORDS];
    loss->reason = field_text_or(record->json, "reason", "no reason given");
    loss->count = field_number(record->json, "count");
    record->process->lost_records |= strcmp(what, "trace") != 0;
    return NULL;
}

/* Serves `exit` and `ended`. A signal wins, as a process can crash after its exit handlers. */
static const char *read_ending(const struct record *record) {
    struct process *process = record->process;
    int signal = field_int(record->json, "signal");
    read_time(process, record->json);
    if (signal > 0) {
        process->ending = ENDING_KILLED;
        process->signal = signal;
        process->status = UNKNOWN;
    } else if (process->ending != ENDING_KILLED) {
        process->ending = ENDING_EXITED;
        process->status = field_int(record->json, "status");
    }
    return NULL;
}

static const char *read_second_header(const struct record *record) {
    (void)record;
    return "a second header; keep each log in a file of its own";
}

/* The commonest first. */
static const struct {
    const char *type;
    const char *(*read)(const struct record *record);
} readers[] = {
    {"trace", read_trace},
    {"bound", read_bound},
    {"retain", read_retain},
    {"release", read_release},
    {"context", read_context},
    {"end", read_end},
    {"identity", read_identity},
    {"worked", read_worked},
    {"stack", read_stack},
    {"repeat", read_repeat},
    {"finding", read_finding},
    {"thread", read_thread},
    {"module", read_module},
    {"reset", read_reset},
    {"device", read_device},
    {"init", read_init},
    {"python", read_python},
    {"cupti", read_cupti},
    {"gap", read_gap},
    {"lost", read_lost},
    {"exit", read_ending},
    {"ended", read_ending},
    {"header", read_second_header},
};

const char *log_apply_record(struct report *report, struct process *process, const cJSON *record) {
    const char *type = field_peek(record, "type");
    if (!type)
        return "the record has no type";
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (!strcmp(type, readers[i].type))
            return readers[i].read(&(struct record){report, process, record});
    return NULL;
}
