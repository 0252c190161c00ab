/* The phrases that every format shares. They are in the pool, and not yet made inert. */
#pragma once

#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/ending.h"

const char *describe_count(uint64_t count, const char *singular, const char *plural);
const char *describe_duration(int64_t nanoseconds);
const char *describe_size(int64_t bytes);
const char *describe_date(int64_t nanoseconds);
const char *describe_command(const char *const *arguments, size_t count);

const char *describe_thread(const struct thread *thread);
const char *describe_process(const struct process *process);
const char *describe_processes(const struct process_list *list); /* "ranks 1-7, 9" */
const char *describe_ending(const struct process *process);

/* A frame is shown as its function and its place: "server.c:88", or "libfoo.so+0x1a2b". */
const char *describe_function(const struct frame *frame);
const char *describe_file(const struct report *report, const struct frame *frame);
const char *describe_place(const struct report *report, const struct frame *frame);

/* "created, GPU 0 (NVIDIA H200), CUPTI context 2, device 0" */
const char *describe_context(const struct process *process, const struct context *context);
const char *describe_opening(const struct report *report, struct opening opening);
const char *describe_state(const struct process *process, const struct context *context);
const char *describe_resource(const struct process *process, const struct resource *resource);

#define REUSED_PHRASE "stack reused from an earlier call there"

/* The call that the user wrote, and then the driver's: "cudaMemset (cuMemsetD8)". */
const char *describe_call(struct report *report, const struct event *event);

const char *describe_error(const char *error, int result);
const char *describe_labels(const struct labels *labels); /* "outer" > "inner" */

/* Each is NULL for an event that has no such fields. A launch is "scale<<<8, 256>>> on stream 14,
 * 3 times". */
const char *describe_kernel(const struct report *report, const struct finding_event *event,
                            size_t width);
const char *describe_stream(const struct finding_event *event);
const char *describe_launch(const struct report *report, const struct finding_event *event);

/* "ROLE by CALL on THREAD", with the process if it is another, and with REUSED_PHRASE. */
const char *describe_event(struct report *report, const struct finding *finding, size_t index);

/* Roles, which read well before "by cuCtxCreate". */
const char *describe_role(const struct finding *finding, size_t event);
const char *describe_beginning(const struct context *context);
const char *describe_step(const struct context *context, const struct step *step);

/* The closing line: what was found, how the program ended, and what went unseen. */
const char *describe_verdict(const struct report *report);
