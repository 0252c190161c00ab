#include "lib/track/captures.h"

bool track_capture_failure(struct model *model, struct thread *thread,
                           const struct failure *failure) {
    (void)model, (void)thread, (void)failure;
    return false;
}
