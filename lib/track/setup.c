#include "lib/track/setup.h"

#include "lib/checks/setup_checks.h"

void setup_flags_set(struct device *device, unsigned flags, const struct event *event) {
    device->flags = (struct primary_flags){.wanted = flags, .actual = flags, .set = *event};
}

void setup_primary_ended(struct device *device, const struct event *event) {
    if (device->flags.set.call && !device->flags.ended.call)
        device->flags.ended = *event;
}

bool setup_flags_may_be_lost(const struct device *device) {
    return device->flags.ended.call;
}

void setup_flags_found(struct device *device, unsigned flags) {
    struct primary_flags *own = &device->flags;
    own->actual = flags;
    own->lost = own->ended.call && !flags_are_met(own->wanted, flags);
    if (!own->lost)
        own->ended.call = NULL;
}

bool track_setup_failure(struct model *model, struct thread *thread,
                         const struct failure *failure) {
    (void)thread;
    if (failure->result != RESULT_PRIMARY_CONTEXT_ACTIVE || !failure->arguments ||
        strcmp(failure->call->name, "cuDevicePrimaryCtxSetFlags") != 0 ||
        !model_device(model, (int)failure->arguments[0]))
        return false;
    report_refused_flags(model, failure, (int)failure->arguments[0],
                         (unsigned)failure->arguments[1]);
    return true;
}
