#include "lib/track/launches.h"

bool track_sticky_failure(struct model *model, struct thread *thread,
                          const struct failure *failure) {
    (void)model, (void)thread, (void)failure;
    return false;
}
