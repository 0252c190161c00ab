/* A finding's record in the log. */
#pragma once

#include "lib/findings/finding.h"

/* `fold` is the ID of the first story of its fold. Returns whether it was written. */
bool finding_log(const struct finding *finding, uint32_t id, uint32_t fold);
