/* `ctxsan explain 709`: from a CUDA error to the checks that explain it. */
#pragma once

#include "tools/ctxsan/util/printer.h"

/* `word` is a number, or the driver's or the runtime's name, with or without its prefix and in any
 * case. Returns false, having printed nothing, if it is none of these. */
bool explain_error(const struct printer *out, const char *word);
