/* Who made a call, where, and under which labels. */
#pragma once

#include "lib/common/checks.h"
#include "tools/ctxsan/symbols/stack.h"

struct thread {
    const char *name;
    uint64_t pthread;
    int64_t tid;
};

/* What the program said that it was doing. Events with equal labels share one of these. */
struct labels {
    const char *innermost;   /* NULL when it only ignores checks */
    ARRAY(const char *) all; /* as the log lists them */
    bool ignores[CHECK_COUNT];
};

struct event {
    const char *call; /* NULL: it never happened */
    const struct thread *thread;
    struct stack *stack;
    int64_t time;
    bool reused;
    const struct labels *labels; /* or NULL */
};

static inline const char *event_label(const struct event *event) {
    return event->labels ? event->labels->innermost : NULL;
}
