/* The end of a thread. */
#pragma once

#include "lib/model/model.h"

void track_thread_end(struct model *model, struct thread *thread, int64_t time);
