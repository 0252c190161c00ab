/* What `ctxsan status` prints. The report shows the same parts where they help. */
#pragma once

#include "tools/ctxsan/report/waits.h"
#include "tools/ctxsan/util/json_write.h"

void text_waits(const struct printer *out, struct report *report, struct process_groups groups);

/* Of these processes: each in a row, and the one that holds most in full. */
void text_holdings(const struct printer *out, struct report *report, struct process_list processes);

/* In two steps, since NVML may be slow to answer for a GPU that is in trouble. */
void status_text_waits(const struct printer *out, struct report *report);
void status_text_memory(const struct printer *out, struct report *report);
void status_json(struct json *json, struct report *report);
