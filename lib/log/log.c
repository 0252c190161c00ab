#include "lib/log/log.h"

#include "lib/log/labels.h"

#include <inttypes.h>

static const char *const kind_names[LOG_LAST_WORD] = {"trace", "records", "findings"};

static void add_key(struct log *log, const char *key) {
    char last = log->line.data[log->line.length - 1];
    if (last != '{' && last != '[')
        text_add(&log->line, ",");
    if (key) {
        text_add(&log->line, "\"");
        text_add(&log->line, key);
        text_add(&log->line, "\":");
    }
}

void log_string(struct log *log, const char *key, const char *value) {
    add_key(log, key);
    text_add_json(&log->line, value);
}

void log_number(struct log *log, const char *key, int64_t value) {
    add_key(log, key);
    text_format(&log->line, "%" PRId64, value);
}

void log_number_or_null(struct log *log, const char *key, int64_t value, bool known) {
    if (known)
        log_number(log, key, value);
    else
        log_string(log, key, NULL);
}

void log_hex(struct log *log, const char *key, uint64_t value) {
    add_key(log, key);
    if (value)
        text_format(&log->line, "\"0x%" PRIx64 "\"", value);
    else
        text_add(&log->line, "null");
}

void log_flag(struct log *log, const char *key, bool value) {
    add_key(log, key);
    text_add(&log->line, value ? "true" : "false");
}

void log_open(struct log *log, const char *key, char bracket) {
    add_key(log, key);
    log_close(log, bracket);
}

void log_close(struct log *log, char bracket) {
    text_add(&log->line, (char[]){bracket, '\0'});
}

void log_thread(struct log *log, const struct thread_info *who) {
    log_number(log, "thread", who->tid);
    log_string(log, "thread_name", who->name);
    log_hex(log, "pthread", who->pthread);
}

void log_event(struct log *log, const struct event *event) {
    const struct stack *stack = stacks_find(log->stacks, event->stack);
    log_string(log, "call", event->call);
    log_thread(log, &event->who);
    log_number_or_null(log, "time", event->time, event->time != TIME_UNKNOWN);
    log_number_or_null(log, "stack", event->stack, stack && stack->logged_in == log->generation);
    if (event->reused)
        log_flag(log, "reused", true);
    label_add_fields(&log->line, event->label);
}

void log_begin(struct log *log, enum log_priority priority, const char *type) {
    log->priority = priority;
    log->line = text_in(log->buffer, LOG_LINE_SIZE);
    text_add(&log->line, "{");
    log_string(log, "type", type);
}

void log_next(struct log *log, const char *type) {
    text_add(&log->line, "}\n{");
    log_string(log, "type", type);
}

void log_begin_event(struct log *log, const char *type, const struct event *event) {
    log_stack(log, LOG_RECORD, event->stack);
    log_begin(log, LOG_RECORD, type);
    log_event(log, event);
}

static uint64_t room_for(const struct log *log, enum log_priority priority) {
    static const unsigned eighths[LOG_LAST_WORD] = {5, 6, 8};
    if (priority == LOG_LAST_WORD)
        return log->limit;
    return log->limit > LOG_RESERVE ? (log->limit - LOG_RESERVE) / 8 * eighths[priority] : 0;
}

/* Returns NULL, or why the line was not written. */
static const char *write_line(struct log *log) {
    text_add(&log->line, "}\n");
    if (log->unwanted)
        return NULL;
    if (log->line.full)
        return "a record was too long";
    if (log->size + log->line.length > room_for(log, log->priority))
        return "the log reached its size limit";
    const char *trouble =
        log->sink.write(log->line.data, log->line.length, log->priority == LOG_LAST_WORD);
    log->size += trouble ? 0 : log->line.length;
    return trouble;
}

bool log_end(struct log *log) {
    enum log_priority priority = log->priority;
    if (priority == LOG_LAST_WORD)
        return !write_line(log);
    const char *trouble = log->closed[priority] ? log->reason[priority] : write_line(log);
    if (!trouble)
        return true;
    /* Later records would refer to the lost one. A finding brings along what it needs. */
    log->closed[priority] = priority != LOG_FINDING;
    log_lose(log, priority, trouble, 1);
    return false;
}

static void write_loss(struct log *log, enum log_priority priority) {
    log_begin(log, LOG_LAST_WORD, "lost");
    log_string(log, "what", kind_names[priority]);
    log_string(log, "reason", log->reason[priority]);
    log_number(log, "count", (int64_t)log->dropped[priority]);
    write_line(log);
}

void log_lose(struct log *log, enum log_priority priority, const char *reason, uint64_t count) {
    log->dropped[priority] += count;
    if (log->reason[priority])
        return;
    bool told = !log_is_complete(log);
    log->reason[priority] = reason;
    write_loss(log, priority);
    if (told)
        return;
    char buffer[400];
    struct text text = text_in(buffer, sizeof buffer);
    text_add(&text, priority == LOG_TRACE ? "ctxsan: dropping trace records: "
                                          : "ctxsan: the log is incomplete from here on: ");
    text_add_printable(&text, reason);
    text_add(&text, "\n");
    log->sink.say(buffer);
}

void log_write_losses(struct log *log) {
    for (enum log_priority priority = 0; priority < LOG_LAST_WORD; priority++)
        if (log->reason[priority])
            write_loss(log, priority);
}

bool log_is_complete(const struct log *log) {
    return !log->reason[LOG_RECORD] && !log->reason[LOG_FINDING];
}

static bool log_module(struct log *log, enum log_priority priority, struct module *module) {
    if (module->logged_in == log->generation)
        return true;
    log_begin(log, priority, "module");
    log_number(log, "id", module->id);
    log_string(log, "path", module->path);
    log_string(log, "build_id", module->build_id[0] ? module->build_id : NULL);
    log_number_or_null(log, "size", module->size, module->size);
    log_number_or_null(log, "mtime", module->mtime, module->size);
    log_flag(log, "interpreter", module->interpreter);
    if (!log_end(log))
        return false;
    module->logged_in = log->generation;
    return true;
}

static void add_frame(struct log *log, const struct frame *frame) {
    log_open(log, NULL, '{');
    if (frame->module && frame->function) {
        log_string(log, "function", frame->function);
        log_string(log, "file", frame->module->path);
        log_number(log, "line", frame->line);
    } else {
        log_number_or_null(log, "module", frame->module ? frame->module->id : 0, frame->module);
        log_hex(log, "offset", frame->offset);
    }
    log_close(log, '}');
}

void log_stack(struct log *log, enum log_priority priority, uint32_t id) {
    struct stack *stack = stacks_find(log->stacks, id);
    if (!stack || stack->logged_in == log->generation || log->closed[priority])
        return;
    for (unsigned i = 0; i < stack->count; i++) {
        const struct frame *frame = stack->frames[i];
        if (frame->module && !frame->function && !log_module(log, priority, frame->module))
            return;
    }
    log_begin(log, priority, "stack");
    log_number(log, "id", id);
    log_string(log, "library", stack->library ? stack->library->name : NULL);
    log_open(log, "frames", '[');
    for (unsigned i = 0; i < stack->count && log->line.length < LOG_LINE_SIZE / 2; i++)
        add_frame(log, stack->frames[i]);
    log_close(log, ']');
    if (log_end(log))
        stack->logged_in = log->generation;
}
