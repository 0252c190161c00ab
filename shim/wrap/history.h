/* Keeps the launch history, around the driver's call on both the quick way and the slow. A launch,
 * a record or a wait that has been seen before takes no lock here. Outside the guard. */
#pragma once

#include "lib/model/awaited.h"
#include "lib/model/call_record.h"
#include "shim/driver/entries.h"
#include "shim/host/guard.h"

/* What one call carries from before to after. */
struct history_ticket {
    struct launch_record *record;
    uint64_t stamp;
    struct wait wait;
};

/* What a call's roles say, which in a wrapper are constants. */
struct history_call {
    enum entry entry;
    unsigned flags;
    bool streamed, has_event;
    uintptr_t stream;
};

void history_before_launch(struct history_ticket *ticket, struct thread *thread, enum entry entry,
                           const uintptr_t *arguments, uintptr_t stream, struct caller caller);
void history_after_launch(const struct history_ticket *ticket, struct thread *thread, int result);
void history_before_wait(struct history_ticket *ticket, struct thread *thread, enum entry entry,
                         const uintptr_t *arguments);
int history_after_wait(const struct history_ticket *ticket, enum entry entry,
                       const uintptr_t *arguments);
void history_order(struct thread *thread, enum entry entry, const uintptr_t *arguments);
void history_note_backward(struct thread *thread, struct caller caller);

/* NULL if the stream has no context that we know of. */
struct stream_progress *history_stream(struct launches *launches, struct thread *thread,
                                       uintptr_t stream);

/* In the guard, without the lock, after cuInit has succeeded. */
void history_after_init(void);

/* NULL if the history is off. */
struct launches *history_start(void);

#define HISTORY_INLINE static inline __attribute__((always_inline))

/* A copy that blocks has been checked by the driver, and frees wait for it. */
HISTORY_INLINE bool history_is_launch(const struct history_call *call) {
    return (call->flags & CALL_LAUNCHES) || ((call->flags & CALL_RUNS) && call->streamed);
}

HISTORY_INLINE bool history_is_wait(const struct history_call *call) {
    return (call->flags & CALL_WAITS) || ((call->flags & CALL_RUNS) && (call->flags & CALL_BLOCKS));
}

HISTORY_INLINE void history_before(struct history_ticket *ticket, struct thread *thread,
                                   const struct history_call *call, const uintptr_t *arguments,
                                   struct caller caller) {
    if (history_is_launch(call))
        history_before_launch(ticket, thread, call->entry, arguments,
                              stream_meant(call->stream, call->flags), caller);
    else if (history_is_wait(call))
        history_before_wait(ticket, thread, call->entry, arguments);
    else if ((call->flags & CALL_ORDERS) || ((call->flags & CALL_FREES) && call->has_event))
        history_order(thread, call->entry, arguments);
    else if (call->entry == ENTRY_cuDevicePrimaryCtxGetState)
        history_note_backward(thread, caller);
}

/* Returns the call's result, which only exact faults may change. */
HISTORY_INLINE int history_after(const struct history_ticket *ticket, struct thread *thread,
                                 const struct history_call *call, const uintptr_t *arguments,
                                 int result) {
    if (history_is_launch(call) && ticket->record)
        history_after_launch(ticket, thread, result);
    else if (history_is_wait(call) && result == RESULT_SUCCESS && ticket->wait.stream)
        return history_after_wait(ticket, call->entry, arguments);
    return result;
}
