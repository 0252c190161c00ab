#include "lib/track/memory.h"

bool track_memory_failure(struct model *model, struct thread *thread,
                          const struct failure *failure) {
    (void)model, (void)thread, (void)failure;
    return false;
}

void track_memory_exit(struct model *model) {
    (void)model;
}
