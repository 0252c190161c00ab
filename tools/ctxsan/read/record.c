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

struct event record_event(const struct record *record, const cJSON *json) {
    struct thread thread = record_thread(json);
    void **shared = map_slot(&record->report->threads, &thread, sizeof thread);
    if (!*shared)
        *shared = memcpy(pool_alloc(sizeof thread), &thread, sizeof thread);
    return (struct event){.call = field_text_or(json, "call", "an unknown call"),
                          .thread = *shared,
                          .stack = record_cited(&record->process->stacks, json, "stack"),
                          .time = record_time(record, json),
                          .reused = field_flag(json, "reused")};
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
