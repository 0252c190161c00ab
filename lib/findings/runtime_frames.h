/* Whether the CUDA runtime made a call, and for what. This reads symbol tables, so it is asked
 * only about calls that fail or are about to. */
#pragma once

#include "lib/model/model.h"

struct stack_names runtime_frames_of(struct model *model, const struct event *event);

/* The runtime binds and revives primaries by itself, so such a failure never reaches the user. */
bool runtime_will_retry(struct model *model, const struct call *call, const struct event *event);
