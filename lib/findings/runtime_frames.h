/* Whether the CUDA runtime made a call, and for what. This reads symbol tables, so it is asked
 * only about calls that fail or are about to. */
#pragma once

#include "lib/findings/print.h"

struct stack_names runtime_frames_of(struct model *model, const struct event *event);

/* The runtime made the call, or one of NVIDIA's libraries, each of which has a copy of it. */
bool made_by_nvidia(struct model *model, const struct event *event);

/* For such a call: finds the function of theirs that other code called, such as cudaMalloc. False
 * if there is none, as in their exit handlers, or it has no name. */
bool called_through_api(struct model *model, const struct event *event,
                        char name[FUNCTION_NAME_SIZE]);

/* The runtime binds and revives primaries by itself, so such a failure never reaches the user. */
bool runtime_will_retry(struct model *model, const struct call *call, const struct event *event);
