/* Writes the records of docs/log-format.md, and keeps the log within its limit. */
#pragma once

#include "lib/common/log_version.h"
#include "lib/common/text.h"
#include "lib/log/event.h"
#include "lib/log/stacks.h"

enum {
    LOG_LINE_SIZE = 256 * 1024,
    LOG_RESERVE = 1024 /* kept free for the records that say what was lost, and how it ended */
};

/* Each kind may fill more of the log than the one before. */
enum log_priority {
    LOG_TRACE,
    LOG_RECORD,
    LOG_FINDING,
    LOG_LAST_WORD
};

struct log_sink {
    /* Appends all of the bytes or none. Returns NULL, or why it could not. */
    const char *(*write)(const char *bytes, size_t count, bool last_word);
    void (*say)(const char *text); /* for the user's terminal */
};

struct log {
    struct log_sink sink;
    struct stacks *stacks;
    unsigned generation; /* a forked child starts another */
    uint64_t size, limit;
    uint64_t dropped[LOG_LAST_WORD];
    const char *reason[LOG_LAST_WORD]; /* set once a kind has lost a record */
    bool closed[LOG_LAST_WORD];
    bool unwanted; /* there is no file, and the user knows: records go nowhere, and none is lost */
    enum log_priority priority;
    struct text line;
    char *buffer; /* LOG_LINE_SIZE bytes */
};

/* A record is log_begin, its fields, and log_end, which says whether it was written. Before that,
 * log_stack must have been given the stack of each of its events. */
void log_begin(struct log *log, enum log_priority priority, const char *type);
bool log_end(struct log *log);
void log_stack(struct log *log, enum log_priority priority, uint32_t id);

/* `key` is NULL for an array's element. */
void log_string(struct log *log, const char *key, const char *value);
void log_number(struct log *log, const char *key, int64_t value);
void log_number_or_null(struct log *log, const char *key, int64_t value, bool known);
void log_hex(struct log *log, const char *key, uint64_t value); /* 0 is null */
void log_flag(struct log *log, const char *key, bool value);
void log_open(struct log *log, const char *key, char bracket);
void log_close(struct log *log, char bracket);
void log_thread(struct log *log, const struct thread_info *who);
void log_event(struct log *log, const struct event *event);

/* Starts a LOG_RECORD with an event's fields, after logging its stack. */
void log_begin_event(struct log *log, const char *type, const struct event *event);

/* Ends one record and begins another of the same priority, to be written together. */
void log_next(struct log *log, const char *type);

/* Records that something of this kind is missing, and tells the user the first time. */
void log_lose(struct log *log, enum log_priority priority, const char *reason, uint64_t count);
void log_write_losses(struct log *log);
bool log_is_complete(const struct log *log);
