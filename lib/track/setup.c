#include "lib/track/setup.h"

bool track_setup_failure(struct model *model, struct thread *thread,
                         const struct failure *failure) {
    (void)model, (void)thread, (void)failure;
    return false;
}
