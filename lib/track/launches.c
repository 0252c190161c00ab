#include "lib/track/launches.h"

#include "lib/checks/failure_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/suspects.h"

/* Where the driver lets a process start afresh after a reset, it can be killed again. */
static bool has_recovered(struct model *model, const struct launches *launches) {
    return launches->killed.context_ended && launches_newest_stamp(model) > launches->killed.at;
}

bool track_sticky_failure(struct model *model, struct thread *thread,
                          const struct failure *failure) {
    bool sticky = result_is_sticky(failure->result);
    struct launches *launches = sticky ? launches_of(model) : RELAXED_LOAD(model->launches);
    if (!launches)
        return false;
    if (launches->killed.reported && (sticky || failure->result == RESULT_DEVICE_UNAVAILABLE) &&
        !has_recovered(model, launches)) {
        finding_repeat(model, launches->killed.finding);
        return true;
    }
    if (!sticky)
        return false;
    launches->killed.at = progress_tick(&launches->progress);
    report_killed(model, thread, failure, launches->killed.at);
    launches->killed.reported = true;
    launches->killed.context_ended = false;
    launches->killed.finding = thread->last_finding;
    return true;
}
