/* Records of the process itself: its software and GPUs, what it lost, and how it ended. */
#include "tools/ctxsan/read/record.h"

#include <string.h>

const char *read_python(const struct record *record) {
    struct process *process = record->process;
    process->python_version = field_text_or(record->json, "version", "of an unknown version");
    process->python_supported = field_flag(record->json, "supported");
    if (!process->python_supported)
        report_caveat(record->report, process,
                      "Python %s is not supported, so stacks have native frames only",
                      process->python_version);
    return NULL;
}

const char *read_init(const struct record *record) {
    record->process->init = record_event(record, record->json);
    record->process->driver_version = field_int(record->json, "driver_version");
    return NULL;
}

const char *read_device(const struct record *record) {
    struct device *device = record_device(record);
    device->uuid = field_text(record->json, "uuid");
    device->name = field_text(record->json, "name");
    device->sm_count = field_int(record->json, "sm_count");
    device->threads_per_sm = field_int(record->json, "threads_per_sm");
    return NULL;
}

const char *read_cupti(const struct record *record) {
    struct process *process = record->process;
    process->cupti.path = field_text(record->json, "path");
    process->cupti.version = field_int(record->json, "version");
    process->cupti.thread_id_type = field_text(record->json, "thread_id_type");
    double offset = cJSON_GetNumberValue(field(record->json, "clock_offset"));
    process->cupti.clock_offset = offset > -0x1p61 && offset < 0x1p61 ? (int64_t)offset : 0;
    return NULL;
}

const char *read_gap(const struct record *record) {
    report_caveat(record->report, record->process,
                  "calls to %s (version %d) went unseen: ctxsan does not know that function",
                  field_text_or(record->json, "name", "?"), field_int(record->json, "version"));
    return NULL;
}

const char *read_lost(const struct record *record) {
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
const char *read_ending(const struct record *record) {
    struct process *process = record->process;
    int signal = field_int(record->json, "signal");
    record_time(record, record->json);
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

const char *read_second_header(const struct record *record) {
    (void)record;
    return "a second header; keep each log in a file of its own";
}
