/* From what the logs hold to the report's list of findings. */
#pragma once

#include "tools/ctxsan/report/report.h"

#include <inttypes.h>

/* Adds the findings that lib/leaks/summary.h draws from a process's whole story. */
void findings_derive(struct report *report, const struct process *process);

/* Applies severity overrides and suppressions, and folds `occurrence` into the finding of its
 * check, severity and cause. It is copied. Returns that finding, or NULL if its check is off. */
struct finding *findings_add(struct report *report, const struct finding *occurrence);

/* Makes `kept` tell the story of `from`. */
void finding_take_story(struct finding *kept, const struct finding *from);

/* Whether a story, with the severity that its check gave it, is nothing that a user can act on. */
bool note_is_routine(struct report *report, const struct finding *story);

/* A note adds nothing to a graver finding of its check and line. Those must come first. */
void notes_mark_said_already(struct report *report);

/* Puts its texts in the user's terms: their own call before the driver's, and kernels' names. */
void finding_reword(struct report *report, struct finding *finding);

/* Lists the calls that failed last before a bad ending, and marks the findings about them. */
void endings_explain(struct report *report);

/* Orders and rewords the findings, and gives each its fingerprint. */
void findings_finish(struct report *report);
void findings_fingerprint(struct report *report);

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
