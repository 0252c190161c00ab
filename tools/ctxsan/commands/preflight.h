/* What would spoil a report is better found before a long run than after it.
 * Each complains and returns false, and may make the report's folder inside that of the logs. */
#pragma once

#include "tools/ctxsan/report/request.h"

bool preflight_run(const struct request *request);
bool preflight_report(const struct request *request);

/* Silently. NULL if logs can be written there. */
const char *log_folder_problem(const char *folder);
