#include "lib/common/checks.h"

#include <strings.h>

enum {
    DERIVED = 1,
    COUNTED = 2
};

const struct check_info checks[CHECK_COUNT] = {
#define CHECK(id, name, severity, traits, summary) \
    {name, SEVERITY_##severity, (traits)&DERIVED, (traits)&COUNTED, summary},
#include "lib/common/checks.def"
#undef CHECK
};

const char *const severity_names[SEVERITY_COUNT] = {"off", "note", "warning", "error"};
const char *const context_kind_names[CONTEXT_KIND_COUNT] = {"created", "primary", "green"};

bool check_from_name(const char *name, enum check *check) {
    for (*check = 0; *check < CHECK_COUNT; ++*check)
        if (!strcasecmp(name, checks[*check].name))
            return true;
    return false;
}

bool severity_from_name(const char *name, enum severity *severity) {
    for (*severity = 0; *severity < SEVERITY_COUNT; ++*severity)
        if (!strcasecmp(name, severity_names[*severity]))
            return true;
    return false;
}
