#include "tools/ctxsan/read/record.h"

#include <string.h>

void *record_cited(const struct id_table *table, const cJSON *json, const char *name) {
    return id_table_find(table, field_number(json, name));
}

const char *record_add(struct id_table *table, const cJSON *json, void *object) {
    int64_t id = field_number(json, "id");
    if (id == UNKNOWN || id_table_find(table, id))
        return "its id is missing or already taken";
    id_table_add(table, id, object);
    return NULL;
}

int64_t record_time(const struct record *record, const cJSON *json) {
    struct process *process = record->process;
    int64_t time = field_number(json, "time");
    if (time > process->last_time)
        process->last_time = time;
    return time;
}

struct thread record_thread(const cJSON *json) {
    return (struct thread){field_text_or(json, "thread_name", ""), field_hex(json, "pthread"),
                           field_number(json, "thread")};
}

static const struct labels *read_labels(struct report *report, const cJSON *json) {
    const char *innermost = field_text(json, "label");
    if (!innermost && !field(json, "ignored"))
        return NULL;
    struct labels read = {.innermost = innermost};
    uint64_t key = hash_text(HASH_START, innermost);
    for (const cJSON *item = field_items(json, "labels"); item; item = item->next)
        key = hash_text(key, cJSON_GetStringValue(item));
    for (const cJSON *item = field_items(json, "ignored"); item; item = item->next)
        for (enum check check = 0; check < CHECK_COUNT && cJSON_IsString(item); check++)
            if (!strcmp(item->valuestring, checks[check].name) || !strcmp(item->valuestring, "*")) {
                read.ignores[check] = true;
                key = hash_number(key, check);
            }
    void **shared = map_slot(&report->labels, &key, sizeof key);
    if (*shared)
        return *shared;
    for (const cJSON *item = field_items(json, "labels"); item; item = item->next)
        if (cJSON_IsString(item))
            ARRAY_ADD(read.all, intern(item->valuestring));
    if (innermost && !read.all.count)
        ARRAY_ADD(read.all, innermost);
    return *shared = memcpy(pool_alloc(sizeof read), &read, sizeof read);
}

struct event record_event(const struct record *record, const cJSON *json) {
    struct thread thread = record_thread(json);
    void **shared = map_slot(&record->report->threads, &thread, sizeof thread);
    if (!*shared)
        *shared = memcpy(pool_alloc(sizeof thread), &thread, sizeof thread);
    return (struct event){.call = field_text_or(json, "call", "an unknown call"),
                          .thread = *shared,
                          .stack = record_cited(&record->process->stacks, json, "stack"),
                          .time = record_time(record, json),
                          .reused = field_flag(json, "reused"),
                          .labels = read_labels(record->report, json)};
}

struct device *record_device(const struct record *record) {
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
