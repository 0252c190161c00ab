#include "lib/track/callbacks.h"

#include "lib/checks/callback_checks.h"

bool track_callback_failure(struct model *model, struct thread *thread,
                            const struct failure *failure) {
    if (failure->result != RESULT_NOT_PERMITTED || !thread->streams.callback)
        return false;
    report_callback_call(model, &failure->event, thread->streams.callback);
    return true;
}
