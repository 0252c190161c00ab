/* One call of the driver, as a wrapper hands it to `track` and the checks. */
#pragma once

#include "lib/model/model.h"

/* One driver call that makes or ends a context, as the wrapper saw it. */
struct lifecycle_call {
    struct thread *thread;
    struct event event;
    uintptr_t handle;
    int device;
    int result;
    int64_t cost;
    uint32_t context;  /* carried from the model's first look to its second */
    bool checked;      /* likewise */
    bool still_active; /* after a release, the driver says that the primary is */
};

enum destroyer {
    BY_DESTROY,
    BY_DETACH,
    BY_GREEN_DESTROY
};

/* One that failed. */
struct failure {
    const struct call *call;
    const uintptr_t *arguments; /* all of them; NULL for a call on contexts themselves */
    struct inputs inputs;
    const char *driver_log;          /* what the driver logged about it, or NULL */
    const char *core_dump, *no_dump; /* for exact faults: the dump's file, or why there is none */
    bool explained; /* by the thread's latest finding, raised before the call or beside it */
    int result;
    bool about_work; /* false for calls on contexts themselves, which have checks of their own */
    uintptr_t dead_pointer; /* an input that lies in a dead allocation, and in no live one */
    struct event event;
};

static inline bool call_is_in_callback(const struct lifecycle_call *call) {
    return call->thread->streams.callback;
}
