/* From what the logs hold to the report's list of findings. */
#pragma once

#include "tools/ctxsan/report/report.h"

#include <inttypes.h>

/* Adds the findings that lib/leaks/summary.h draws from a process's whole story. */
void findings_derive(struct report *report, const struct process *process);

/* Applies severity overrides and suppressions, and folds `occurrence` into the finding of its
 * check, severity and cause. It is copied. Returns that finding, or NULL if its check is off. */
const struct finding *findings_add(struct report *report, const struct finding *occurrence);

/* Orders the findings, and gives each its fingerprint. */
void findings_finish(struct report *report);

/* One function's faults of one check are a family. A fingerprint is that, a dash and a number. */
uint64_t finding_family(struct report *report, const struct finding *finding);

#define FAMILY_FORMAT "%016" PRIx64
enum {
    FAMILY_LENGTH = 16
};

/* Marks the findings that the JSON report at `path` has too. Returns false after a complaint. */
bool baseline_apply(struct report *report, const char *path);

/* Adds a file's rules. Complains of every bad line, and then returns false. */
bool suppressions_load(struct report *report, const char *path);
struct listed_suppression *suppressions_match(struct report *report, const struct finding *finding);

/* Takes all of the steps above. Returns false after a complaint. */
bool report_judge(struct report *report);
