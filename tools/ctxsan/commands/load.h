/* From a request to its report. */
#pragma once

#include "tools/ctxsan/report/report.h"

/* Reads and judges the logs that `request` chooses. After a complaint it returns NULL. */
struct report *report_load(const struct request *request);
