/* What only the viewer can tell, as it takes more than one log, or a file beside them.
 *
 * These run when every log has been read, before anything is suppressed or folded. Each may change
 * the stories that were logged (story_at) and add others (story_new). */
#pragma once

#include "tools/ctxsan/report/report.h"

void ipc_join(struct report *report);
void gpu_fault_join(struct report *report);
void memory_join(struct report *report);
void unmapped_join(struct report *report);
