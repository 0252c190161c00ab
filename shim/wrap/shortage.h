/* What can be learnt when a call has run out of memory: what it asked for, what was free, and what
 * the other processes that log to the same folder hold on that GPU. */
#pragma once

#include "lib/model/call_record.h"

/* In the guard, without the lock. Fills in the thread's `status.shortage`. */
void shortage_measure(struct thread *thread, const struct failure *failure);
