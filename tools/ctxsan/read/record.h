/* A log's records, read into their process. docs/log-format.md lists the types. */
#pragma once

#include "tools/ctxsan/report/report.h"

/* Takes in one record. Returns what is wrong with it, or NULL. */
const char *record_apply(struct report *report, struct process *process, const cJSON *record);

/* The rest is for the files of this folder. */

struct record {
    struct report *report;
    struct process *process;
    const cJSON *json;
};

/* One for each type of record. Each returns what is wrong with it, or NULL. */
typedef const char *record_reader(const struct record *record);

record_reader read_python, read_init, read_device, read_cupti, read_gap, read_lost, read_ending,
    read_second_header;
record_reader read_module, read_stack;
record_reader read_context, read_identity, read_bound, read_worked, read_end, read_retain,
    read_release, read_reset, read_churn, read_doubt, read_summarising;
record_reader read_finding, read_repeat, read_sequel, read_failed, read_resource_id;
record_reader read_thread, read_trace;

struct record_type {
    const char *type;
    record_reader *read;
};

/* Each list ends with a NULL type. */
extern const struct record_type ipc_record_types[], memory_record_types[], unmapped_record_types[];

/* The entry whose ID is in the field `name`, or NULL. */
void *record_cited(const struct id_table *table, const cJSON *json, const char *name);

/* Files `object` under the record's own ID. Returns what is wrong with that, or NULL. */
const char *record_add(struct id_table *table, const cJSON *json, void *object);

/* `json` is the record or an object inside it. A time also moves the process's last time on. */
int64_t record_time(const struct record *record, const cJSON *json);
struct event record_event(const struct record *record, const cJSON *json);
struct thread record_thread(const cJSON *json);

/* A context whose device the driver would not tell gets one with an UNKNOWN ordinal. */
struct device *record_device(const struct record *record);
