/* Settles which run each log and marker belongs to, where its own word is not enough. */
#pragma once

#include "tools/ctxsan/read/log.h"

/* `logs` is in the order of its processes' starts. */
void logs_settle_runs(const struct request *request, struct log_list *logs);
