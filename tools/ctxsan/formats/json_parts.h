/* The objects of the JSON report. */
#pragma once

#include "tools/ctxsan/report/report.h"
#include "tools/ctxsan/util/json_write.h"

/* Null when there is no frame. */
void json_frame(struct json *json, const char *key, const struct report *report,
                const struct frame *frame);
void json_stack(struct json *json, const char *key, const struct report *report,
                const struct stack *stack);
void json_event(struct json *json, struct report *report, const struct process *process,
                const struct finding_event *event);
void json_finding(struct json *json, struct report *report, const struct finding *finding);
void json_process(struct json *json, struct report *report, const struct process *process);

/* The members of a process that tell of its memory and of what it waited for. */
void json_memory(struct json *json, struct report *report, const struct process *process);

/* The members `libraries` and `points`. */
struct memory_place;
void json_plot(struct json *json, const struct memory_place *place);

/* To say who holds something is to read the symbols of each library on its stack. */
static inline bool json_tells_holdings(const struct json *json, const struct report *report) {
    return json->in_html || !report->request->findings_only;
}
