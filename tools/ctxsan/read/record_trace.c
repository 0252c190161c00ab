/* Records of CTXSAN_TRACE: what was current on each thread. */
#include "tools/ctxsan/read/record.h"

#include <string.h>

static struct traced_thread *traced_thread(const struct record *record, bool begins) {
    int64_t tid = field_number(record->json, "thread");
    void **slot = map_slot(&record->process->threads_by_tid, &tid, sizeof tid);
    if (!*slot || begins) { /* the system reuses thread IDs */
        struct traced_thread *thread = *slot = pool_alloc(sizeof *thread);
        thread->thread = record_thread(record->json);
        ARRAY_ADD(record->process->threads, thread);
    }
    return *slot;
}

const char *read_thread(const struct record *record) {
    traced_thread(record, true);
    return NULL;
}

const char *read_trace(const struct record *record) {
    struct traced_thread *thread = traced_thread(record, false);
    int64_t time = record_time(record, record->json);
    int context = field_int(record->json, "context"), depth = field_int(record->json, "depth");
    const char *op = field_peek(record->json, "op");
    if (context == UNKNOWN || (op && !strcmp(op, "exit")))
        context = 0;
    if (time != UNKNOWN)
        ARRAY_ADD(thread->switches,
                  (struct switch_record){time, (uint32_t)context, depth > 0 ? (uint32_t)depth : 0});
    return NULL;
}
