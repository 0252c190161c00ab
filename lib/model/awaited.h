/* What a call waits for, and which launches those are. All of it is lock-free. */
#pragma once

#include "lib/model/launches.h"

/* For a call that waits or blocks. It has `below` set only if it names an event. */
struct wait wait_of_call(struct launches *launches, struct thread *thread, const struct call *call,
                         const uintptr_t *arguments);
