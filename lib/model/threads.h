/* The records of threads: their beginning and their end. */
#pragma once

#include "lib/model/model.h"

struct thread *thread_begin(struct model *model, const struct thread_info *who);
void thread_retire(struct model *model, struct thread *thread);

/* False for a free record, and for a thread that turns out to be gone. */
bool thread_is_live(struct model *model, struct thread *thread);
