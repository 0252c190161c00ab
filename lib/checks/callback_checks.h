/* The finding of `callback-call`. */
#pragma once

#include "lib/model/callbacks.h"

void report_callback_call(struct model *model, const struct event *called,
                          const struct callback *callback);
