/* What a call hands out and what it frees. */
#pragma once

#include "lib/model/resources.h"
#include "shim/driver/entries.h"
#include "shim/host/guard.h"

/* After the success of a call that hands out handles. */
void wrap_made(struct thread *thread, enum entry entry, const uintptr_t *arguments,
               struct caller caller);

/* Around a call that frees or unloads its first argument. */
struct freed wrap_before_free(enum entry entry, uintptr_t first);
void wrap_after_free(struct freed freed, uintptr_t first, int result);
