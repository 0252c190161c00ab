/* Explains a driver call that failed, if a context was the cause. */
#pragma once

#include "lib/model/model.h"

struct failure {
    const struct call *call;
    struct inputs inputs;
    int result;
    bool about_work; /* false for calls on contexts themselves, which have checks of their own */
    uintptr_t dead_pointer; /* an input that lies in a dead allocation, and in no live one */
    struct event event;
};

/* Lock-free: false for a probe, and for a result that no context causes. */
bool failure_matters(struct model *model, const struct call *call, int result);

void failure_explain(struct model *model, struct thread *thread, const struct failure *failure);
