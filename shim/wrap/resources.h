/* What a call hands out and what it frees. */
#pragma once

#include "lib/model/resources.h"
#include "shim/driver/entries.h"
#include "shim/host/guard.h"

/* After the success of a call that hands out handles. */
void wrap_made(struct thread *thread, enum entry entry, const uintptr_t *arguments,
               struct caller caller);

/* In the guard, without the lock: a function that is on no record, and whose name the driver has
 * just told, is about to be launched. */
void wrap_unseen_function(uintptr_t function);
