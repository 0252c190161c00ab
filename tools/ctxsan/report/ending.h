/* How a run ended, and which call failed last. */
#pragma once

#include "tools/ctxsan/report/report.h"

/* With a status other than 0, or by a signal. */
bool process_ended_badly(const struct process *process);

/* The program that `run` started, which may have no log of its own, or any process. */
bool run_ended_badly(const struct report *report);

/* NULL if no call failed. NVIDIA's own clean-up at exit counts only when nothing else failed,
 * and a repeat of the error before it only if it comes from a line of the user's. */
const struct failure *process_last_failure(struct report *report, const struct process *process);
