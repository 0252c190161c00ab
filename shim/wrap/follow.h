/* A call on its slow way, as the followers of lib/model/followers.def see it. They are called
 * outside the guard and without the lock, and only on a thread that has a record. */
#pragma once

#include "shim/wrap/history.h"

struct wrapped_call {
    enum entry entry;
    const struct call *call;
    struct thread *thread;
    struct caller caller;
    /* All of them. A structure passed by value is its address, and a float is 0. For a call with
     * CALL_CALLS_BACK, the driver gets them as they are after the followers. */
    uintptr_t *arguments;
    int result;
    bool explained;     /* a failure is accounted for, by the finding that was closed last */
    unsigned followers; /* a bit for each that sees this call */
    uintptr_t *memo;    /* three words of the follower's own, from before to after; not zeroed */
    uintptr_t memos[FOLLOWER_COUNT][3];
    struct history_call history;
    struct history_ticket ticket;
};

#define FOLLOWER(name, flags)                         \
    void name##_before(struct wrapped_call *wrapped); \
    void name##_after(struct wrapped_call *wrapped);
#include "lib/model/followers.def"
#undef FOLLOWER

enum {
    ALWAYS_FOLLOWED = 0
#define FOLLOWER(name, flags) | (flags)
#include "lib/model/followers.def"
#undef FOLLOWER
};
