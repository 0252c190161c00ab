/* A run's JSON report, and the records of its logs. */
#pragma once

#include "tests/support/run.h"

/* What is absent or null reads as NULL, "" or -1. */
const cJSON *member(const cJSON *object, const char *name);
const char *text_of(const cJSON *object, const char *name);
long number_of(const cJSON *object, const char *name);
bool has_text(const cJSON *object, const char *name, const char *text);

/* These look at the objects of `array` whose member `name` is `text`. */
const cJSON *first_with(const cJSON *array, const char *name, const char *text);
int count_with(const cJSON *array, const char *name, const char *text);

const cJSON *report_of(struct run *run);
const cJSON *findings_of(struct run *run);
/* The test fails if there is no such finding, or not exactly one process. */
const cJSON *finding_of(struct run *run, const char *check);
const cJSON *only_process(struct run *run);
bool is_complete(struct run *run);

/* The records of all logs, as one array. Only the last line of a log may be cut short. */
const cJSON *records_of(struct run *run);
const cJSON *record_of(struct run *run, const char *type);
int count_records(struct run *run, const char *type);
int count_logs(const struct run *run);
long log_bytes(const struct run *run);
