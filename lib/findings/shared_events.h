/* Parts of a story that several checks tell. */
#pragma once

#include "lib/findings/findings.h"

/* Adds the pop of this slot, and blames it. */
void finding_add_popped(struct finding *finding, const struct thread *thread,
                        const struct stack_slot *slot);

/* The same for the pop that emptied the thread's stack, with its story. `last` may be NULL. */
void finding_add_emptied(struct finding *finding, struct thread *thread,
                         const struct stack_slot *last);

/* Adds the creation of the first green contexts that live on a GPU. */
void finding_add_greens(struct finding *finding, int ordinal);
