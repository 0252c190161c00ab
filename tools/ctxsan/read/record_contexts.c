/* Records of a context's life, and of the references to a primary. */
#include "tools/ctxsan/read/record.h"

#include "tools/ctxsan/report/contexts.h"

#include <string.h>

static struct context *context_of(const struct record *record) {
    return record_cited(&record->process->contexts, record->json, "context");
}

/* A later record need not repeat what the driver told. */
static void identify(struct context *context, const cJSON *json) {
    const cJSON *boost = field(json, "auto_boost");
    if (field_hex(json, "handle"))
        context->handle = field_hex(json, "handle");
    if (field_number(json, "driver_id") != UNKNOWN)
        context->driver_id = field_number(json, "driver_id");
    if (cJSON_IsBool(boost))
        context->auto_boost = (signed char)cJSON_IsTrue(boost);
    context->cupti_context = field_number(json, "cupti_context");
    context->cupti_device = field_int(json, "cupti_device");
    context->cupti_missing = field_text(json, "cupti_missing");
    context->cupti_source = field_text(json, "source");
}

const char *read_context(const struct record *record) {
    const cJSON *json = record->json;
    const char *kind_name = field_text_or(json, "kind", "");
    enum context_kind kind = 0;
    while (kind < CONTEXT_KIND_COUNT && strcmp(kind_name, context_kind_names[kind]) != 0)
        kind++;
    if (kind == CONTEXT_KIND_COUNT)
        return "its kind is not created, primary or green";
    struct context *context = pool_alloc(sizeof *context);
    *context =
        (struct context){.id = field_number(json, "id"),
                         .kind = kind,
                         .device = record_device(record),
                         .primary = record_cited(&record->process->contexts, json, "primary"),
                         .began = record_event(record, json),
                         .begin_duration = field_number(json, "duration"),
                         .end_duration = UNKNOWN,
                         .worked_at = UNKNOWN,
                         .driver_id = UNKNOWN,
                         .auto_boost = UNKNOWN,
                         .sm_count = field_int(json, "sm_count"),
                         .adopted = field_flag(json, "adopted")};
    identify(context, json);
    const char *problem = record_add(&record->process->contexts, json, context);
    if (!problem)
        context_count_memory(context, +1);
    return problem;
}

const char *read_identity(const struct record *record) {
    struct context *context = context_of(record);
    if (context)
        identify(context, record->json);
    return NULL;
}

/* A record may cite a context whose own record was lost; its step is then dropped. */
static struct step *add_step(const struct record *record, enum step_kind kind) {
    struct step *step = pool_alloc(sizeof *step);
    *step = (struct step){.event = record_event(record, record->json),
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

const char *read_bound(const struct record *record) {
    add_step(record, STEP_BOUND);
    return NULL;
}

const char *read_worked(const struct record *record) {
    struct context *context = context_of(record);
    if (context && !context->worked) {
        context->worked = true;
        context->worked_at = record_time(record, record->json);
    }
    return NULL;
}

const char *read_end(const struct record *record) {
    struct context *context = context_of(record);
    if (!context || context->end)
        return NULL;
    context->end = add_step(record, STEP_ENDED);
    context->end_duration = field_number(record->json, "duration");
    context_count_memory(context, -1);
    /* One that is logged late, for a finding, ended before the references that the log has. */
    context->device->clearings +=
        context->kind == CONTEXT_PRIMARY && !field_flag(record->json, "late");
    return NULL;
}

static uint64_t amount(const struct record *record, const char *name) {
    int64_t number = field_number(record->json, name);
    return number > 0 ? (uint64_t)number : 0;
}

const char *read_churn(const struct record *record) {
    struct context *context = context_of(record);
    if (context) {
        context->unlisted = amount(record, "count");
        context->unlisted_cost = (int64_t)amount(record, "duration");
    }
    return NULL;
}

const char *read_summarising(const struct record *record) {
    record_device(record)->summarising = field_flag(record->json, "active");
    return NULL;
}

const char *read_doubt(const struct record *record) {
    struct id_table *doubts = &record_device(record)->doubts;
    int64_t stack = field_number(record->json, "stack");
    struct doubt *doubt = id_table_find(doubts, stack);
    if (!doubt)
        id_table_add(doubts, stack, doubt = pool_alloc(sizeof *doubt));
    *doubt =
        (struct doubt){.count = amount(record, "count"), .more = field_flag(record->json, "more")};
    const cJSON *rival;
    cJSON_ArrayForEach (rival, field(record->json, "rivals"))
        ARRAY_ADD(doubt->rivals, record_event(record, rival));
    return NULL;
}

/* In version 1 each record is one reference. */
static uint64_t new_count(const struct record *record, uint64_t if_unsaid) {
    return field_number(record->json, "count") == UNKNOWN ? if_unsaid : amount(record, "count");
}

const char *read_retain(const struct record *record) {
    const struct step *step = add_step(record, STEP_RETAINED);
    int64_t id = field_number(record->json, "reference");
    if (id == UNKNOWN)
        return NULL;
    struct device *device = record_device(record);
    struct reference *reference = id_table_find(&record->process->references, id);
    if (!reference) {
        reference = pool_alloc(sizeof *reference);
        id_table_add(&record->process->references, id, reference);
    }
    if (reference->device != device || reference->clearings != device->clearings) {
        uint64_t owner = amount(record, "owner");
        *reference = (struct reference){.event = step->event,
                                        .holder = step->holder,
                                        .device = device,
                                        .context = context_of(record),
                                        .clearings = device->clearings,
                                        .stack_id = field_number(record->json, "stack"),
                                        .owner = owner ? owner : (uint64_t)step->event.thread->tid,
                                        .one_each = field_flag(record->json, "one_each")};
    }
    reference->count = new_count(record, reference->count + 1);
    return NULL;
}

const char *read_release(const struct record *record) {
    add_step(record, STEP_RELEASED);
    struct reference *reference =
        record_cited(&record->process->references, record->json, "reference");
    if (reference && reference->count)
        reference->count = new_count(record, reference->count - 1);
    return NULL;
}

const char *read_reset(const struct record *record) {
    add_step(record, STEP_RESET);
    record_device(record)->clearings++;
    return NULL;
}
