/* What a call hands out and what it frees. */
#pragma once

#include "lib/model/resources.h"
#include "shim/driver/entries.h"
#include "shim/host/guard.h"

/* After the success of a call that hands out handles. */
void wrap_made(struct thread *thread, enum entry entry, const uintptr_t *arguments,
               struct caller caller);
