/* The log's first record: which process this is. */
#pragma once

#include "lib/model/model.h"

#include <time.h>

void header_write(struct model *model, const struct timespec *start, bool forked);
