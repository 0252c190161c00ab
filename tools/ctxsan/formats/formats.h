/* The report formats, a file each. docs/reports.md describes them. */
#pragma once

#include "tools/ctxsan/report/report.h"
#include "tools/ctxsan/util/json_write.h"

/* Writes the report as the settings ask, to `usual` unless they name a file.
 * Returns the exit status. */
int report_write(struct report *report, FILE *usual);

void format_text(struct report *report, FILE *file);
void format_life(struct report *report, FILE *file);
void format_json(struct report *report, FILE *file);
void format_html(struct report *report, FILE *file);
void format_trace(struct report *report, FILE *file);
void format_sarif(struct report *report, FILE *file);
void format_suppressions(struct report *report, FILE *file);

/* The members of the JSON report, which the HTML report embeds. */
void json_report_members(struct json *json, struct report *report);
