/* Records of the findings that the shim made. */
#include "tools/ctxsan/read/record.h"

#include "lib/common/results.h"
#include "tools/ctxsan/util/json_tree.h"

enum {
    MAX_STORIES_BETWEEN = 256
};

/* What is read here, and then what the JSON report writes itself. The rest is passed on. */
static const char *const finding_fields[] = {
    "type",       "id",       "fold",      "time",        "check",    "severity",      "message",
    "help",       "contexts", "resources", "events",      "cause",    "result",        "error",
    "driver_log", "remarks",  "count",     "fingerprint", "new",      "rule",          "library",
    "source",     "label",    "by_label",  "processes",   "ranks",    "where",         "routine",
    "labels",     "text",     "launches",  "headings",    "subjects", "noticed_under", NULL};
static const char *const event_fields[] = {
    "role",     "context", "call",    "thread",  "thread_name", "pthread", "time",    "stack",
    "reused",   "label",   "labels",  "ignored", "detail",      "heading", "library", "site",
    "api_call", "process", "excerpt", "type",    "finding",     NULL};

static void add_event(const struct record *record, const cJSON *json, struct finding *finding) {
    struct finding_event event = {.role = field_text_or(json, "role", "called"),
                                  .event = record_event(record, json),
                                  .context =
                                      record_cited(&record->process->contexts, json, "context"),
                                  .detail = field_text(json, "detail"),
                                  .extra = tree_keep_others(json, event_fields)};
    const char *symbol = field_text(event.extra, "kernel");
    if (symbol) {
        tree_text(&event.extra, "kernel", readable_name(symbol));
        tree_text(&event.extra, "kernel_symbol", symbol);
    }
    ARRAY_ADD(finding->events, event);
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
                                    field_number(item, "cupti_id"), field_text(item, "source")});
    for (const cJSON *item = field_items(record->json, "events"); item; item = item->next)
        add_event(record, item, finding);
    for (const cJSON *item = field_items(record->json, "remarks"); item; item = item->next)
        if (cJSON_IsString(item))
            ARRAY_ADD(finding->remarks, intern(item->valuestring));
    int64_t cause = field_number(record->json, "cause");
    finding->cause = cause >= 0 && (size_t)cause < finding->events.count ? (size_t)cause : 0;
}

const char *read_finding(const struct record *record) {
    const cJSON *json = record->json;
    struct finding *finding = pool_alloc(sizeof *finding);
    *finding = (struct finding){.count = 1,
                                .message = field_text_or(json, "message", ""),
                                .help = field_text(json, "help"),
                                .time = record_time(record, json),
                                .process = record->process,
                                .driver_log = field_text(json, "driver_log"),
                                .extra = tree_keep_others(json, finding_fields),
                                .fold = field_number(json, field(json, "fold") ? "fold" : "id")};
    if (field_int(json, "result") > 0) {
        finding->result = field_int(json, "result");
        finding->error = field_text_or(json, "error", result_name(finding->result));
    }
    const char *check = field_text(json, "check");
    if (!check || !*check)
        return "it names no check";
    if (!check_from_name(check, &finding->check)) {
        finding->check = CHECK_UNEXPLAINED_FAILURE;
        finding->newer_check = check;
    }
    finding->routine = field_flag(json, "routine");
    if (!severity_from_name(field_text_or(json, "severity", ""), &finding->severity))
        return "its severity is not note, warning or error";
    read_story(record, finding);
    return record_add(&record->process->findings, json, finding);
}

/* One more event of a story that was logged earlier. */
const char *read_sequel(const struct record *record) {
    struct finding *story = record_cited(&record->process->findings, record->json, "finding");
    if (story)
        add_event(record, record->json, story);
    return NULL;
}

const char *read_repeat(const struct record *record) {
    struct finding *finding = record_cited(&record->process->findings, record->json, "finding");
    int64_t count = field_number(record->json, "count");
    if (finding && count > (int64_t)finding->count)
        finding->count = (uint64_t)count;
    return NULL;
}

/* CUPTI is asked without the lock, so other threads' findings may have come in between. */
const char *read_resource_id(const struct record *record) {
    const struct id_table *stories = &record->process->findings;
    uint64_t handle = field_hex(record->json, "handle");
    for (size_t i = stories->count; i-- && stories->count - i <= MAX_STORIES_BETWEEN;) {
        struct finding *story = stories->items[i].record;
        for (size_t j = 0; j < story->resources.count; j++) {
            struct resource *resource = &story->resources.items[j];
            if (resource->handle == handle) {
                resource->cupti_id = field_number(record->json, "cupti_id");
                resource->cupti_source = intern("cupti");
                return NULL;
            }
        }
    }
    return NULL;
}

const char *read_failed(const struct record *record) {
    struct failure failure = {.result = field_int(record->json, "result"),
                              .process = record->process};
    if (failure.result > 0) {
        failure.event = record_event(record, record->json);
        failure.error = field_text_or(record->json, "error", result_name(failure.result));
        failure.story = record_cited(&record->process->findings, record->json, "finding");
    }
    ARRAY_ADD(record->process->failures, failure);
    return NULL;
}
