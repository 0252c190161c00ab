/* The checks on calls that failed. They need the lock. */
#pragma once

#include "lib/model/call_record.h"

void explain_shutdown(struct model *model, const struct failure *failure);

void explain_fork(struct model *model, const struct failure *failure);

bool explain_unconverted(struct model *model, const struct failure *failure);

void explain_no_context(struct model *model, struct thread *thread, const struct failure *failure);

void report_unexplained(struct model *model, struct thread *thread, const struct failure *failure);

/* `key` tells one killing from another. */
void report_killed(struct model *model, struct thread *thread, const struct failure *failure,
                   uint64_t key);
