/* The long text of each check, in Markdown: what `ctxsan explain` prints, and SARIF's rules hold.
 */
#pragma once

#include "lib/common/checks.h"

extern const char *const check_texts[CHECK_COUNT];
