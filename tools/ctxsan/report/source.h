/* Lines of the user's source files. */
#pragma once

#include "tools/ctxsan/report/report.h"

/* Line `number` of the frame's file, with tabs expanded. NULL when there is none, or when the file
 * has changed since `process` or its binary was made, as it would then mislead. */
const char *source_line(struct report *report, const struct process *process,
                        const struct frame *frame, int number);

/* The frame's own line without its indentation, or NULL. */
const char *source_text(struct report *report, const struct process *process,
                        const struct frame *frame);
