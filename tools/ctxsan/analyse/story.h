/* Adds to a process's stories, or changes them, before they are folded into findings. Texts must be
 * literals or in the pool. The functions of util/json_tree.h add to a story's or event's `extra`.
 */
#pragma once

#include "tools/ctxsan/report/report.h"

/* `index` is below process->findings.count. */
static inline struct finding *story_at(const struct process *process, size_t index) {
    return process->findings.items[index].record;
}

struct finding *story_new(struct process *process, enum check check, enum severity severity,
                          const char *help, const char *format, ...) PRINTF_LIKE(5);

/* Adds an event that happened in `process`; `context` may be NULL. The result is valid until the
 * story's events next change. */
struct finding_event *story_add_event(struct finding *story, const char *role,
                                      const struct process *process, const struct event *event,
                                      struct context *context);
void story_remove_event(struct finding *story, size_t index);
void story_blame(struct finding *story, const struct finding_event *event);

void story_detail(struct finding_event *event, const char *format, ...) PRINTF_LIKE(2);
void story_remark(struct finding *story, const char *format, ...) PRINTF_LIKE(2);
