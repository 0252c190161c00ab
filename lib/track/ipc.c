#include "lib/track/ipc.h"

bool track_ipc_failure(struct model *model, struct thread *thread, const struct failure *failure) {
    (void)model, (void)thread, (void)failure;
    return false;
}
