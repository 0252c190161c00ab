/* A model with no process around it: the tests play the wrappers, and read the log from memory. */
#pragma once

#include "lib/track/lifecycle.h"

#include <cjson/cJSON.h>
#include <criterion/criterion.h>

extern struct model model;
extern struct options options;
extern const char *write_trouble; /* when set, the sink fails with it */
extern char said[16384];

/* fixture_begin starts the model with `options` as they are then. */
void fixture_init(void);
void fixture_begin(void);
void fixture_free(void);

struct thread *new_thread(void);

/* A call from `line` of the library with this file name. */
struct lifecycle_call call_from(struct thread *thread, const char *name, const char *library,
                                unsigned line);

struct context *create(struct thread *thread, uintptr_t handle);
void destroy(struct thread *thread, uintptr_t handle);
void retain(struct thread *thread, const char *library, int64_t driver_id);
void release(struct thread *thread, const char *library);

/* The log's records of one type, or its findings of one check. */
const cJSON *all_records(void);
int count_records(const char *type);
const cJSON *last_record(const char *type);
int count_findings(const char *check);
const char *text_of(const cJSON *record, const char *key);
double number_of(const cJSON *record, const char *key);

enum {
    PRIMARY = 0x9000
};
