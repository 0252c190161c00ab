#include "tests/unit/fixture.h"

#include "lib/model/contexts.h"
#include "lib/model/invariants.h"
#include "lib/model/threads.h"
#include "lib/track/primary.h"

#include <stdio.h>

struct model model;
struct options options;
const char *write_trouble;
char said[16384];

static cJSON *records;
static int64_t ticks;

static const char *write_log(const char *bytes, size_t count, bool last_word) {
    if (write_trouble && !last_word)
        return write_trouble;
    for (const char *end = bytes + count; bytes < end; bytes++) {
        cJSON *record = cJSON_ParseWithLengthOpts(bytes, (size_t)(end - bytes), &bytes, false);
        cr_assert(record && *bytes == '\n', "a record is not one line of JSON");
        cJSON_AddItemToArray(records, record);
    }
    return NULL;
}

static void say(const char *text) {
    size_t length = strlen(said);
    snprintf(said + length, sizeof said - length, "%s", text);
}

static bool look_at_thread(struct thread_info *who) {
    return who->tid > 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the host's signature
static bool no_name(const struct frame *frame, char *name, size_t size) {
    (void)frame, (void)name, (void)size;
    return false;
}

static struct thread *no_thread(void) {
    return NULL;
}

static void carry_on(void) {}

static int64_t tick(void) {
    return ++ticks;
}

void fixture_begin(void) {
    static const struct model_host host = {look_at_thread, no_name, no_thread, carry_on, tick};
    static const struct log_sink sink = {write_log, say};
    static struct stacks stacks;
    static char buffer[LOG_LINE_SIZE];
    records = cJSON_CreateArray();
    model_init(&model, &options, &stacks, &host, &sink, buffer);
}

void fixture_init(void) {
    options_init(&options);
    fixture_begin();
}

void fixture_free(void) {
    model_check_invariants(&model);
    cJSON_Delete(records);
}

struct thread *new_thread(void) {
    static int tids;
    return thread_begin(&model,
                        &(struct thread_info){.pthread = 1, .tid = ++tids, .name = "worker"});
}

struct lifecycle_call call_from(struct thread *thread, const char *name, const char *library,
                                unsigned line) {
    uint64_t key = hash_bytes(library, strlen(library));
    struct module *module = stacks_find_module(model.stacks, key);
    module = module ? module : stacks_add_module(model.stacks, key, library, false);
    const struct frame *frame = stacks_native_frame(model.stacks, module, line);
    return (struct lifecycle_call){.thread = thread,
                                   .event = {.call = name,
                                             .time = tick(),
                                             .who = thread->who,
                                             .stack = stacks_add(model.stacks, &frame, 1)->id}};
}

struct context *create(struct thread *thread, uintptr_t handle) {
    struct lifecycle_call call = call_from(thread, "cuCtxCreate", "app", 1);
    call.handle = handle;
    lifecycle_created(&model, &call, &unknown_identity);
    return context_by_handle(&model, handle);
}

void destroy(struct thread *thread, uintptr_t handle) {
    struct lifecycle_call call = call_from(thread, "cuCtxDestroy", "app", 2);
    call.handle = handle;
    lifecycle_before_destroy(&model, &call, BY_DESTROY);
    lifecycle_after_destroy(&model, &call, BY_DESTROY);
}

void retain(struct thread *thread, const char *library, int64_t driver_id) {
    struct lifecycle_call call = call_from(thread, "cuDevicePrimaryCtxRetain", library, 3);
    call.handle = PRIMARY;
    primary_before_retain(&model, &call);
    primary_after_retain(&model, &call, driver_id);
}

void release(struct thread *thread, const char *library) {
    struct lifecycle_call call = call_from(thread, "cuDevicePrimaryCtxRelease", library, 4);
    primary_before_release(&model, &call);
    primary_after_release(&model, &call);
}

const char *text_of(const cJSON *record, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(record, key));
    return text ? text : "";
}

double number_of(const cJSON *record, const char *key) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(record, key));
}

static int count_with(const char *key, const char *value, const cJSON **last) {
    int count = 0;
    const cJSON *record;
    cJSON_ArrayForEach (record, records) {
        if (!strcmp(text_of(record, key), value)) {
            *last = record;
            count++;
        }
    }
    return count;
}

const cJSON *all_records(void) {
    return records;
}

int count_records(const char *type) {
    const cJSON *last;
    return count_with("type", type, &last);
}

const cJSON *last_record(const char *type) {
    const cJSON *last = NULL;
    count_with("type", type, &last);
    return last;
}

int count_findings(const char *check) {
    const cJSON *last;
    return count_with("check", check, &last);
}
