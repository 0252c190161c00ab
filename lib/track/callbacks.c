#include "lib/track/callbacks.h"

bool track_callback_failure(struct model *model, struct thread *thread,
                            const struct failure *failure) {
    (void)model, (void)thread, (void)failure;
    return false;
}
