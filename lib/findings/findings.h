/* Builds a finding, folds its repeats, logs it and tells the user.
 *
 *     struct finding finding;
 *     if (!finding_open(&finding, model, CHECK_..., SEVERITY_..., key))
 *         return;
 *     finding_add_event(...);
 *     finding_close(&finding, help, message...);
 */
#pragma once

#include "lib/model/model.h"

enum {
    MAX_FINDING_EVENTS = 10,
    MAX_CITED = 4
};

struct finding {
    struct model *model;
    struct fold *fold;
    enum check check;
    enum severity severity;
    unsigned event_count, context_count, resource_count, cause;
    struct finding_event {
        char role[48];
        struct event event;
        uint32_t context;
    } events[MAX_FINDING_EVENTS];
    struct context *contexts[MAX_CITED];
    const struct resource *resources[MAX_CITED];
    const char *help;
    char message[512];
};

/* False when the check is off, or this is a repeat, which is then counted. Findings of one check
 * and severity fold when they have the same `key`: as a rule, their cause's stack. */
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

void finding_close(struct finding *finding, const char *help, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Writes the counts that the log is behind on. */
void findings_flush(struct model *model);
