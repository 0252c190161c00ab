/* The memory that a leaked or needless context costs, told in its finding. */
#pragma once

#include "tools/ctxsan/report/report.h"

void context_leak_add_cost(struct finding *leak, const struct context *context);

/* A join (joins.h): the log has a GPU's size, from which the cost of a context is estimated. */
void second_context_join(struct report *report);
