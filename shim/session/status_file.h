/* The status file's life: mapped beside the log, dropped at fork, removed at exit. It needs the
 * lock. If it cannot be made, nothing is published and `ctxsan status` says so. */
#pragma once

#include "lib/model/model.h"

void status_file_open(struct model *model);

/* A process that fails while a thread waits leaves the file for the report, as a killed one does.
 */
void status_file_close(struct model *model, int exit_status);

/* In a forked child: lets go of the parent's file. */
void status_file_abandon(void);

/* What the header of each file of this run has as `run`. */
uint64_t status_file_run(void);
