/* Stream captures: what the calls on their streams do to them, and which failure broke one. */
#pragma once

#include "lib/model/call_record.h"
#include "lib/model/captures.h"

/* Those that have begun and not ended, invalidated ones included. */
unsigned captures_open(struct model *model);

/* A successful call on `stream` while a capture is open. `event` is needed only if
 * track_capture_needs_stack says so. */
bool track_capture_needs_stack(const struct model *model, const struct call *call,
                               stream_key stream);
void track_capture_call(struct model *model, const struct call *call, const uintptr_t *arguments,
                        stream_key stream, const struct event *event);

/* After a call that was to end `capture`. */
void track_capture_end(struct model *model, struct thread *thread, struct capture *capture,
                       int result);

/* Returns whether it has explained the failure. */
bool track_capture_failure(struct model *model, struct thread *thread,
                           const struct failure *failure);

void track_captures_thread_end(struct model *model, struct thread *thread);
/* `thread` is the one that exits, or NULL. */
void track_captures_exit(struct model *model, const struct thread *thread);
