/* Explains a driver call that failed, or says that it cannot. */
#pragma once

#include "lib/model/call_record.h"

/* Lock-free: false for a probe, and for a result that is an answer. */
bool failure_matters(struct model *model, const struct call *call, int result);

void failure_explain(struct model *model, struct thread *thread, const struct failure *failure);
