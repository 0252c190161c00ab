/* Finds the status file beside each log, and judges how far it can be trusted. Nothing here signals
 * a process, traces it, or writes to memory that it has mapped.
 *
 * Where the file is a link into /dev/shm, only its own host can read it. So a reader there leaves a
 * copy for the other hosts, and once the process has ended moves the file beside its log. */
#pragma once

#include "tools/ctxsan/report/report.h"

/* For every process of the report, whose logs have been read. */
void status_files_read(struct report *report);
