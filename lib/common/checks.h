/* The names of the checks, their severities and the kinds of context: the shared vocabulary. */
#pragma once

#include <stdbool.h>

enum severity {
    SEVERITY_OFF,
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
    SEVERITY_COUNT
};

enum check {
#define CHECK(id, ...) CHECK_##id,
#include "lib/common/checks.def"
#undef CHECK
    CHECK_COUNT
};

enum context_kind {
    CONTEXT_CREATED,
    CONTEXT_PRIMARY,
    CONTEXT_GREEN,
    CONTEXT_KIND_COUNT
};

struct check_info {
    const char *name;
    enum severity severity; /* the highest that it gives */
    bool derived, counted;
    const char *summary;
};

extern const struct check_info checks[CHECK_COUNT];
extern const char *const severity_names[SEVERITY_COUNT];
extern const char *const context_kind_names[CONTEXT_KIND_COUNT];

/* These ignore case, and return false for a name that they do not know. */
bool check_from_name(const char *name, enum check *check);
bool severity_from_name(const char *name, enum severity *severity);
