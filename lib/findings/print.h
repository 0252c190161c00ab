/* A finding as the shim prints it: function names from symbol tables, but no source lines. */
#pragma once

#include "lib/findings/finding.h"
#include "lib/findings/names.h"

void finding_print(const struct finding *finding);
