/* The temporary folder in which a run's processes answer for their logs: lib/common/markers.h. */
#pragma once

#include "tools/ctxsan/report/request.h"

/* Sets request->roll and its variable. The run goes on without one if none can be made. It is
 * removed with the pool. */
void roll_open(struct request *request);

/* Marks the logs that have gone, and copies each marker to the folder of logs, if it can, so that
 * a later `ctxsan report` agrees. */
void roll_call(const struct request *request);
