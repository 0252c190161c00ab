/* The pieces of the SARIF format. */
#pragma once

#include "tools/ctxsan/formats/formats.h"

const char *sarif_percent_encode(const char *path);
void sarif_message(struct json *json, const char *key, const char *text);

/* The members of a location. A frame in no file has only its function. */
void sarif_frame(struct json *json, const struct report *report, const struct frame *frame);

/* The same for the user's frame of an event, which may be NULL. Code scanning refuses a location
 * without a file and a line, so this falls back on the first line of a binary, or of the log. */
void sarif_event(struct json *json, struct report *report, const struct finding *finding,
                 const struct finding_event *event);

void sarif_result(struct json *json, struct report *report, const struct finding *finding);
