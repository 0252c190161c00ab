/* Works out a report's coverage: what its logs do not show. */
#pragma once

#include "tools/ctxsan/read/log.h"

/* Once the records of every process have been read. */
void coverage_measure(struct report *report);
