#include "lib/model/trace.h"

#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

enum {
    TRACE_SLOTS = 256
};

struct trace {
    _Atomic unsigned added, flushed;
    bool introduced;
    struct trace_entry {
        int64_t time;
        uint32_t context;
        uint32_t op : 3, depth : 29;
    } entries[TRACE_SLOTS];
};

void trace_begin(struct model *model, struct thread *thread) {
    if (model->options->trace && !(thread->trace = memory_get(sizeof *thread->trace)))
        log_lose(&model->log, LOG_TRACE, "ctxsan ran out of memory", 1);
}

void trace_end(struct model *model, struct thread *thread) {
    trace_flush(model, thread);
    memory_put(thread->trace, sizeof *thread->trace);
    thread->trace = NULL;
}

bool trace_add(struct thread *thread, enum op op, int64_t time) {
    struct trace *trace = thread->trace;
    if (!trace)
        return false;
    unsigned added = RELAXED_LOAD(trace->added);
    trace->entries[added++ % TRACE_SLOTS] =
        (struct trace_entry){.time = time,
                             .context = entry_context(RELAXED_LOAD(thread_top(thread)->bound)),
                             .op = op,
                             .depth = thread_depth(thread) + thread->hidden};
    atomic_store_explicit(&trace->added, added, memory_order_release);
    return added - atomic_load_explicit(&trace->flushed, memory_order_acquire) == TRACE_SLOTS;
}

void trace_add_locked(struct model *model, struct thread *thread, enum op op, int64_t time) {
    if (trace_add(thread, op, time))
        trace_flush(model, thread);
}

/* Returns whether the entries were written. */
static bool write_entries(struct model *model, struct thread *thread, unsigned first,
                          unsigned end) {
    static const char *const names[] = {
        [OP_PUSH] = "push",     [OP_POP] = "pop",         [OP_SET] = "set",
        [OP_CREATE] = "create", [OP_DESTROY] = "destroy", [OP_DETACH] = "destroy",
        [OP_EXIT] = "exit"};
    struct trace *trace = thread->trace;
    struct log *log = &model->log;
    for (unsigned i = first; i != end; i++)
        context_log(model, context_by_id(model, trace->entries[i % TRACE_SLOTS].context),
                    LOG_RECORD);
    if (!trace->introduced) {
        log_begin(log, LOG_TRACE, "thread");
        log_thread(log, &thread->who);
        trace->introduced = log_end(log);
    }
    log_begin(log, LOG_TRACE, "trace");
    for (unsigned i = first; i != end; i++) {
        const struct trace_entry *entry = &trace->entries[i % TRACE_SLOTS];
        if (i != first)
            log_next(log, "trace");
        log_number(log, "thread", thread->who.tid);
        log_number(log, "time", entry->time);
        log_string(log, "op", names[entry->op]);
        log_number_or_null(log, "context", entry->context, context_by_id(model, entry->context));
        log_number(log, "depth", entry->depth);
    }
    return log_end(log);
}

void trace_flush(struct model *model, struct thread *thread) {
    struct trace *trace = thread->trace;
    if (!trace)
        return;
    struct log *log = &model->log;
    unsigned first = RELAXED_LOAD(trace->flushed);
    unsigned end = atomic_load_explicit(&trace->added, memory_order_acquire);
    uint64_t dropped = log->dropped[LOG_TRACE];
    if (first != end && (log->closed[LOG_TRACE] || !write_entries(model, thread, first, end)))
        log->dropped[LOG_TRACE] = dropped + (end - first);
    atomic_store_explicit(&trace->flushed, end, memory_order_release);
}

void trace_flush_all(struct model *model) {
    if (!model->options->trace)
        return;
    FOR_EACH_THREAD (model, thread)
        trace_flush(model, thread);
}
