/* The stream captures that are open, and which of their work each of their streams comes after.
 *
 *   origin   ──launch──record(e)────────────────────wait(f)──end
 *                          └──► wait(e)──launch──record(f)──┘
 *   a fork
 *
 * Each fork and each piece of work takes the capture's next tick. A stream, and an event recorded
 * on it, holds the latest tick that it follows of every stream. A fork is joined when the origin
 * follows its last work. */
#pragma once

#include "lib/model/model.h"

enum {
    MAX_CAPTURED_STREAMS = 64
};

/* A stream's handle, or the address of the thread whose own default stream it is. */
typedef uintptr_t stream_key;
enum {
    LEGACY_STREAM = 1,
    NO_STREAM = 0
};

struct captured_stream {
    stream_key key; /* NO_STREAM once it is destroyed */
    uint32_t forked_at, worked_at;
    struct event forked; /* the wait that first took it away since it was last joined */
    struct event worked; /* its latest work */
    uint32_t follows[MAX_CAPTURED_STREAMS];
};

/* Why a call is refused during a capture. */
enum breach {
    BREACH_UNSAFE, /* the capture's mode forbids it */
    BREACH_WAIT,   /* it waits for captured work */
    BREACH_LEGACY,
    BREACH_MERGE,
    BREACH_ISOLATION,
    BREACH_UNMATCHED,
    BREACH_UNSUPPORTED, /* it cannot be captured */
    BREACH_ERROR        /* it would have failed anyway */
};

struct breaker {
    struct event event; /* its call is NULL if none was seen */
    unsigned flags;     /* its call's */
    int result;
    enum breach breach;
};

struct capture {
    struct capture *prev, *next;
    uint32_t context;
    enum capture_mode mode;
    struct event begun;
    struct thread *thread;
    bool ending;       /* a call that ends it is in the driver */
    bool edges_unseen; /* the program set dependencies itself, or there were too many to keep */

    struct breaker suspect; /* the first failure that may have invalidated it */
    bool reported, notice_wanted;
    uint32_t finding;

    uint32_t tick;
    struct captured_event *events;
    unsigned stream_count;
    struct captured_stream streams[MAX_CAPTURED_STREAMS]; /* the origin first */
};

struct captures {
    struct capture *open; /* newest first */
    uint32_t last_finding;
};

#define FOR_EACH_CAPTURE(model, each)                                                          \
    for (struct capture * (each) = (model)->captures ? (model)->captures->open : NULL; (each); \
         (each) = (each)->next)

/* NULL without memory. While any is open, the capture follower sees all work. */
struct capture *capture_begin(struct model *model, struct thread *thread, stream_key stream,
                              enum capture_mode mode, const struct event *begun);
/* It is open no more, but stays valid until it is freed. */
void capture_close(struct model *model, struct capture *capture);
void capture_free(struct capture *capture); /* accepts NULL */

/* Drops those whose context has ended. */
void captures_prune(struct model *model);
void captures_forget_stream(struct model *model, stream_key stream);
void captures_forget_event(struct model *model, uintptr_t event);

/* The stream that a call works on, or NO_STREAM. */
stream_key call_stream_key(const struct thread *thread, const struct call *call,
                           const uintptr_t *arguments);
struct capture *capture_of_stream(const struct model *model, stream_key stream);
struct capture *capture_of_event(const struct model *model, uintptr_t event);

/* The thread that began it, or NULL if that has ended. */
struct thread *capture_thread(const struct capture *capture);

void capture_work(struct capture *capture, stream_key stream, const struct event *event);
void capture_record(struct capture *capture, stream_key stream, uintptr_t event);
void capture_wait(struct capture *capture, stream_key stream, uintptr_t event,
                  const struct event *wait);

/* Whether stream `index` has work that neither the origin nor another open fork follows. */
bool capture_fork_is_open(const struct capture *capture, unsigned index);

/* Lock-free. */
static inline bool captures_any_open(struct model *model) {
    return RELAXED_LOAD(model->follows[FOLLOWER_capture]);
}
