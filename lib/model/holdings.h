/* Who holds memory. */
#pragma once

#include "lib/model/model.h"

/* Its memory has ended with it. */
void holdings_end_context(struct model *model, struct context *context);
