/* Records of the findings that the shim made. */
#include "tools/ctxsan/read/record.h"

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
                                                          record_event(record, item),
                                                          record_cited(contexts, item, "context")});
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
                                .process = record->process};
    if (!check_from_name(field_text_or(json, "check", ""), &finding->check))
        return pool_format("unknown check \"%s\"", field_text_or(json, "check", ""));
    if (!severity_from_name(field_text_or(json, "severity", ""), &finding->severity))
        return "its severity is not note, warning or error";
    read_story(record, finding);
    return record_add(&record->process->findings, json, finding);
}

const char *read_repeat(const struct record *record) {
    struct finding *finding = record_cited(&record->process->findings, record->json, "finding");
    int64_t count = field_number(record->json, "count");
    if (finding && count > (int64_t)finding->count)
        finding->count = (uint64_t)count;
    return NULL;
}
