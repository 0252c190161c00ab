#include "lib/track/first_work.h"

bool first_work_matters(const struct model *model, const struct context *context) {
    (void)model, (void)context;
    return false;
}

void track_first_work(struct model *model, struct thread *thread, struct context *context,
                      const struct event *event) {
    (void)model, (void)thread, (void)context, (void)event;
}
