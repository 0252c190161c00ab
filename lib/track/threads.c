#include "lib/track/threads.h"

#include "lib/checks/stack_checks.h"
#include "lib/model/threads.h"
#include "lib/model/trace.h"
#include "lib/track/captures.h"

void track_thread_end(struct model *model, struct thread *thread, int64_t time) {
    track_captures_thread_end(model, thread);
    check_left_pushed(model, thread, LEFT_AT_THREAD_END);
    atomic_store(&thread->depth, 0);
    trace_add_locked(model, thread, OP_EXIT, time);
    thread_retire(model, thread);
}
