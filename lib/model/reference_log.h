/* The records of references. A busy taker's are behind (busy.h), but never say too many. */
#pragma once

#include "lib/model/reference_record.h"

/* Brings the log up to the reference's count. */
void reference_log_retain(struct model *model, struct reference *reference,
                          const struct event *event);

/* After a release has taken one from `reference`, or from none that can leak if that is NULL. */
void reference_log_release(struct model *model, int ordinal, struct reference *reference,
                           const struct event *event, bool refused);

void reference_log_doubt(struct model *model, struct taker *taker);
