/* The parts of the text report, which --context and --follow use too. */
#pragma once

#include "tools/ctxsan/report/report.h"
#include "tools/ctxsan/util/table.h"

enum {
    STACK_INDENT = 6
};

void text_stack(const struct printer *out, struct report *report, const struct process *process,
                const struct stack *stack, int indent);

/* Ends the event's heading, which the caller may have begun, and prints its stack. */
void text_event(const struct printer *out, struct report *report, const struct process *process,
                const char *role, const struct event *event);

/* Which run it is. The report must have a process. */
void text_run(const struct printer *out, const struct report *report);

/* The first tells a finding in full. The second tells as much of it as the report should. */
void text_story(const struct printer *out, struct report *report, const struct finding *finding);
void text_finding(const struct printer *out, struct report *report, const struct finding *finding);
void text_findings(const struct printer *out, struct report *report);
bool is_told_in_full(const struct report *report, const struct finding *finding);

void text_suspects(const struct printer *out, struct report *report, const struct finding *finding);
void text_next_run(const struct printer *out, const struct report *report,
                   const struct finding *finding);

void text_caveats(const struct printer *out, const struct report *report);
void text_verdict(const struct printer *out, const struct report *report);

void text_contexts(const struct printer *out, struct report *report);
void text_memory(const struct printer *out, struct report *report);
void text_gpus(const struct printer *out, const struct report *report);

/* The contexts alive in running processes, counted by the line that opened them. */
struct table text_live_table(struct report *report);

/* What `write` prints, in the pool. */
typedef void text_writer(const struct printer *out, struct report *report, const void *subject);
char *text_capture(struct report *report, bool colour, text_writer *write, const void *subject);
