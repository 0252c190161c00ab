#include "tests/support/report.h"

#include <glob.h>
#include <stdlib.h>

const cJSON *member(const cJSON *object, const char *name) {
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsNull(value) ? NULL : value;
}

const char *text_of(const cJSON *object, const char *name) {
    const char *text = cJSON_GetStringValue(member(object, name));
    return text ? text : "";
}

long number_of(const cJSON *object, const char *name) {
    const cJSON *value = member(object, name);
    return cJSON_IsNumber(value) ? (long)cJSON_GetNumberValue(value) : -1;
}

bool has_text(const cJSON *object, const char *name, const char *text) {
    return strcmp(text_of(object, name), text) == 0;
}

const cJSON *first_with(const cJSON *array, const char *name, const char *text) {
    const cJSON *item;
    cJSON_ArrayForEach (item, array)
        if (has_text(item, name, text))
            return item;
    return NULL;
}

int count_with(const cJSON *array, const char *name, const char *text) {
    const cJSON *item;
    int count = 0;
    cJSON_ArrayForEach (item, array)
        count += has_text(item, name, text);
    return count;
}

const cJSON *report_of(struct run *run) {
    if (run->report)
        return run->report;
    const struct run *viewer = run_ctxsan((const char *[]){
        "report", "--format", "json", "--allow-incomplete", run->launch.logs, NULL});
    run->report = cJSON_Parse(viewer->out);
    if (!run->report || viewer->status > 1)
        fail(run, "ctxsan report gave status %d and said: %s", viewer->status, viewer->err);
    EXPECT(run, viewer->status ==
                    (count_with(member(run->report, "findings"), "severity", "error") > 0));
    return run->report;
}

const cJSON *findings_of(struct run *run) {
    return member(report_of(run), "findings");
}

const cJSON *finding_of(struct run *run, const char *check) {
    const cJSON *finding = first_with(findings_of(run), "check", check);
    if (!finding)
        fail(run, "expected a finding of %s", check);
    return finding;
}

const cJSON *only_process(struct run *run) {
    const cJSON *processes = member(report_of(run), "processes");
    EXPECT(run, cJSON_GetArraySize(processes) == 1);
    return cJSON_GetArrayItem(processes, 0);
}

bool is_complete(struct run *run) {
    return cJSON_IsTrue(member(only_process(run), "complete"));
}

static glob_t find_logs(const struct run *run) {
    glob_t logs = {0};
    glob(format("%s/ctxsan-*.jsonl", run->launch.logs), 0, NULL, &logs);
    return logs;
}

int count_logs(const struct run *run) {
    return (int)find_logs(run).gl_pathc;
}

long log_bytes(const struct run *run) {
    glob_t logs = find_logs(run);
    size_t bytes = 0;
    for (size_t i = 0; i < logs.gl_pathc; i++)
        bytes += strlen(read_text(logs.gl_pathv[i]));
    return (long)bytes;
}

const cJSON *records_of(struct run *run) {
    if (run->records)
        return run->records;
    cJSON *records = cJSON_CreateArray();
    glob_t logs = find_logs(run);
    for (size_t i = 0; i < logs.gl_pathc; i++) {
        char *rest = read_text(logs.gl_pathv[i]);
        for (char *line = strsep(&rest, "\n"); rest; line = strsep(&rest, "\n"))
            if (!cJSON_AddItemToArray(records, cJSON_ParseWithOpts(line, NULL, true)))
                fail(run, "%s has a line that is not JSON: %.500s", logs.gl_pathv[i], line);
    }
    return run->records = records;
}

const cJSON *record_of(struct run *run, const char *type) {
    const cJSON *record = first_with(records_of(run), "type", type);
    if (!record)
        fail(run, "expected a record of type \"%s\" in the log", type);
    return record;
}

int count_records(struct run *run, const char *type) {
    return count_with(records_of(run), "type", type);
}
