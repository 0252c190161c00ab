/* destroy-while-current: the rare call that ends a context looks at every thread's stack. */
#pragma once

#include "lib/model/model.h"

/* `context->ended` is the call. `pops` says that it takes the context off the caller's top. */
void current_check_destroy(struct model *model, struct thread *caller, struct context *context,
                           bool pops);
void current_check_primary(struct model *model, struct thread *caller, struct context *primary,
                           const struct event *event, bool reset);
