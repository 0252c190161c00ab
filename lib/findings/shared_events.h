/* Parts of a story that several checks tell. */
#pragma once

#include "lib/findings/findings.h"

/* Adds what emptied the thread's stack, and blames it. False if nothing did. */
bool finding_add_emptied(struct finding *finding, struct thread *thread);

/* Adds the creation of the first green contexts that live on a GPU. */
void finding_add_greens(struct finding *finding, int ordinal);
