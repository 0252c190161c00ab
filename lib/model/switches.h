/* Which call took a thread away from a context. A guard, which binds one and then puts back what it
 * found, is seen through. These need the lock. */
#pragma once

#include "lib/model/model.h"

/* The slot whose pop left the thread where it is, as `use` sees it, or NULL. */
const struct stack_slot *switch_by_pop(const struct model *model, struct thread *thread,
                                       const struct event *use);

/* If the top's set is a guard's last step, the bind that it restored. Otherwise 0. */
stack_entry switch_restored(const struct model *model, struct thread *thread,
                            const struct event *use);
