/* Builds a finding, folds its repeats, logs it and tells the user.
 *
 *     struct finding finding;
 *     if (!finding_open(&finding, model, CHECK_..., SEVERITY_..., key))
 *         return;
 *     finding_add_event(...);
 *     finding_close(&finding, help, message...);
 */
#pragma once

#include "lib/findings/finding.h"

/* False when the check is off. Findings of one check and severity fold when they have the same
 * `key`: as a rule, their cause's stack. Each story of a fold is logged, since a suppression or a
 * label may concern only one, but the user is told once. A finding that is opened must be closed.
 */
bool finding_open(struct finding *finding, struct model *model, enum check check,
                  enum severity severity, uint64_t key);

/* Adds an event, if there was one, and its context, which may be NULL. */
void finding_add_event(struct finding *finding, const char *role, const struct event *event,
                       struct context *context);
void finding_blame(struct finding *finding); /* the event added last; the first by default */
void finding_add_bound(struct finding *finding, const struct thread *thread,
                       const struct stack_slot *slot);
void finding_add_created(struct finding *finding, struct context *context);
void finding_add_ended(struct finding *finding, struct context *context);
void finding_add_made(struct finding *finding, const struct resource *resource);
void finding_cite(struct finding *finding, struct context *context);

/* A line of text, shown under the event added last, and under the whole story. */
void finding_detail(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void finding_remark(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The event added last is a launch of this kernel, whose mangled name may be NULL. */
void finding_name_kernel(struct finding *finding, const char *kernel);

/* More JSON, as `"key":value`, for the event added last and for the finding. The report passes it
 * on. Program text must go through finding_quote, whose result lasts until the finding is closed.
 */
void finding_event_field(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void finding_field(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *finding_quote(const char *text);

void finding_close(struct finding *finding, const char *help, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Writes the counts that the log is behind on. */
void findings_flush(struct model *model);

/* Findings opened from now on explain this failure, and carry its result. NULL ends that. */
void findings_attend_to(struct model *model, const struct failure *failure, bool only_notes);

/* Counts a failure toward a finding that was closed earlier, whose ID the thread then had. */
void finding_repeat(struct model *model, uint32_t id);
