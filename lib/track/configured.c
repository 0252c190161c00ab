#include "lib/track/configured.h"

bool track_configured_failure(struct model *model, struct thread *thread,
                              const struct failure *failure) {
    (void)model, (void)thread, (void)failure;
    return false;
}
