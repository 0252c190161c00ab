/* What a run must find, written as clauses with semicolons between them:
 *
 *   SEVERITY CHECK [WORD...]   the report has such a finding, and so has stderr unless it is a note
 *       @label                 one of its events passes through the source line with this marker
 *       !label                 the event that it blames does
 *       xN                     it is the check's only finding at this severity, and its count is N
 *       unprinted              stderr need not have it
 *   may CHECK                  errors and warnings of this check are allowed
 *   no CHECK                   not even a note of this check is allowed
 *
 * Any other error or warning fails the test, in the report or on stderr. */
#pragma once

#include "tests/support/report.h"

void expect_findings(struct run *run, const char *clauses);

/* Every stack in the report starts on a source line that names the event's call. */
void expect_stacks_start_at_calls(struct run *run);

bool event_passes(const cJSON *event, const char *label);

/* What plant_fault in tests/programs/hostile must give. */
#define PLANTED_FAULT "error double-destroy @planted"
