/* The record of pinned and managed memory that ended with its context. */
#include "tools/ctxsan/read/record.h"
#include "tools/ctxsan/report/unmapped.h"

static const char *read_unmapped(const struct record *record) {
    const cJSON *json = record->json;
    struct unmapped *unmapped = pool_alloc(sizeof *unmapped);
    *unmapped =
        (struct unmapped){.earlier = record->process->unmapped,
                          .ended = record_event(record, json),
                          .how = field_text_or(json, "how", "ended"),
                          .context = record_cited(&record->process->contexts, json, "context"),
                          .count = field_number(json, "count")};
    for (const cJSON *item = field_items(json, "memory"); item; item = item->next)
        ARRAY_ADD(unmapped->memory,
                  (struct unmapped_memory){field_text_or(item, "kind", "pinned"),
                                           field_hex(item, "handle"), field_number(item, "size"),
                                           record_event(record, item)});
    if (!unmapped->memory.count)
        return "it lists no memory";
    record->process->unmapped = unmapped;
    return NULL;
}

const struct record_type unmapped_record_types[] = {{"unmapped", read_unmapped}, {NULL, NULL}};
