/* The labels that hold now: the process's, and each thread's own with the checks that it ignores.
 * They exist before the model does, and outlive it in a forked child. Each change is copied to
 * `label` of the thread records that it concerns, where a hot path finds it with one load.
 *
 * Everything needs the lock. `open` is the model, or NULL while this process has none. */
#pragma once

#include "lib/log/labels.h"
#include "lib/model/model.h"

enum label_scope {
    SCOPE_PROCESS,
    SCOPE_THREAD,
    SCOPE_IGNORED
};

/* The calling thread's. */
uint32_t current_label(void);

void current_labels_push(struct model *open, enum label_scope scope, const char *text);
void current_labels_ignore(struct model *open, check_set checks_to_add);
void current_labels_pop(struct model *open, enum label_scope scope); /* nothing if it has none */

/* Lets go of what the calling thread never popped. */
void current_labels_end_thread(void);
