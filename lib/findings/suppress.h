/* Whether the user has asked not to hear of a finding. */
#pragma once

#include "lib/findings/finding.h"

bool finding_is_suppressed(const struct finding *finding);

/* By ctxsan_ignore_push, where it happened or where it was caused. */
bool finding_is_ignored(const struct finding *finding);
