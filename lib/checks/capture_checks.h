/* The findings of `capture-broken`. `noticed` is the call that learnt of it, or NULL if none has.
 */
#pragma once

#include "lib/model/call_record.h"
#include "lib/model/captures.h"

/* By `capture->suspect`, if there is one. */
void report_capture_invalidated(struct model *model, struct capture *capture,
                                const struct failure *noticed, bool certain);
void report_capture_unjoined(struct model *model, struct capture *capture,
                             const struct failure *noticed);
void report_capture_wrong_thread(struct model *model, struct capture *capture,
                                 const struct failure *noticed);
/* A capture whose beginning was not seen. */
void report_capture_unseen(struct model *model, const struct failure *noticed);

/* `ended` is the thread or the process. */
void report_capture_left_open(struct model *model, struct capture *capture, enum severity severity,
                              const char *ended);
