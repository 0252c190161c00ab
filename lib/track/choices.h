/* How each thread came by its context, kept for implicit-device until something works on GPU 0. */
#pragma once

#include "lib/model/model.h"

/* Whether that is still to come, in a process that has a choice of GPUs. */
bool choices_are_kept(const struct model *model);

/* Before the thread's stack changes. */
void choices_add(struct model *model, struct thread *thread, uintptr_t handle, enum op op,
                 const struct event *event);
