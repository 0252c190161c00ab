#include "lib/model/launches.h"

unsigned launches_awaited(struct model *model, struct thread *thread, const struct call *call,
                          const uintptr_t *arguments, struct launch_row *rows, unsigned most) {
    (void)model, (void)thread, (void)call, (void)arguments, (void)rows, (void)most;
    return 0;
}

void launches_end_context(struct model *model, const struct context *context) {
    (void)model, (void)context;
}
