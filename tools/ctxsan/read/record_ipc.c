/* Records of IPC handles. A later one with the same ID takes the place of the earlier. */
#include "tools/ctxsan/read/record.h"
#include "tools/ctxsan/report/ipc_records.h"

#include <string.h>

static struct event step(const struct record *record, const char *name) {
    const cJSON *json = field(record->json, name);
    return cJSON_IsObject(json) ? record_event(record, json) : (struct event){.time = UNKNOWN};
}

static const char *read_share(const struct record *record, bool imported) {
    const cJSON *json = record->json;
    struct process *process = record->process;
    int64_t id = field_number(json, "id");
    struct share share = {.process = process,
                          .digest = field_hex(json, "digest"),
                          .imported = imported,
                          .is_event = !strcmp(field_text_or(json, "kind", ""), "event"),
                          .size = field_number(json, "size"),
                          .begun = step(record, "begun"),
                          .used = step(record, "used"),
                          .ended = step(record, "ended"),
                          .ended_by = field_number(json, "ended_by"),
                          .at_exit = field_flag(json, "at_exit"),
                          .before_gap = field_flag(json, "before_gap"),
                          .latest = field_flag(json, "latest"),
                          .forgotten = field_flag(json, "forgotten")};
    if (id == UNKNOWN || !share.digest || !share.begun.call)
        return "it lacks its ID, its digest or its beginning";
    if (!process->ipc)
        process->ipc = pool_alloc(sizeof *process->ipc);
    void **slot = map_slot(&process->ipc->by_id, &id, sizeof id);
    if (!*slot) {
        *slot = pool_alloc(sizeof share);
        ARRAY_ADD(process->ipc->shares, *slot);
    }
    *(struct share *)*slot = share;
    return NULL;
}

static const char *read_export(const struct record *record) {
    return read_share(record, false);
}

static const char *read_import(const struct record *record) {
    return read_share(record, true);
}

const struct record_type ipc_record_types[] = {
    {"export", read_export}, {"import", read_import}, {NULL, NULL}};
