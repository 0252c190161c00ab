/* A finding while it is built. There is one at a time, under the lock. */
#pragma once

#include "lib/model/call_record.h"

enum {
    MAX_FINDING_EVENTS = 340,
    MAX_CITED = 4,
    MAX_REMARKS = 24
};

struct finding_event {
    char role[48];
    struct event event;
    uint32_t context;
    const char *kernel; /* of a launch, mangled; or NULL */
    const char *detail; /* or NULL */
    const char *fields; /* more of its JSON, each field after a comma; or NULL */
};

struct finding {
    struct model *model;
    uint64_t key;
    enum check check;
    enum severity severity;
    unsigned event_count, context_count, resource_count, remark_count, cause;
    struct finding_event *events;
    bool dropped_event; /* the one offered last */
    struct context *contexts[MAX_CITED];
    const struct resource *resources[MAX_CITED];
    const char *remarks[MAX_REMARKS];
    const char *fields;
    const struct failure *failure; /* the failed call that it explains, or NULL */
    const char *help;
    char message[512];
};

/* Gives it room for its events and texts, which the one before loses. */
void finding_begin(struct finding *finding);
