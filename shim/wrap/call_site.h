/* The stack and the event of a wrapped call. */
#pragma once

#include "shim/unwind/unwind.h"

/* Outside the guard: the entry for a call from here, with no context. `tag` tells calls apart that
 * share a place, as all do under a binding. Lock-free unless it unwinds. */
stack_entry call_site_entry(struct thread *thread, struct caller caller, enum op op, uintptr_t tag,
                            enum max_unwinds max_unwinds);

/* The same for a call of the table. */
stack_entry call_site_of(struct thread *thread, const struct call *call, struct caller caller,
                         enum max_unwinds max_unwinds);
uintptr_t call_site_tag(struct thread *thread, const struct call *call);

/* Under the lock: the event that an entry stands for. */
struct event call_site_event(const struct thread *thread, const struct call *call,
                             stack_entry bound, int64_t time);
