/* Asks NVML how much memory each live process on this host really has. The library is looked for
 * when first needed; it comes with the driver, but not into every container. */
#pragma once

#include "tools/ctxsan/report/report.h"

/* Fills in `real` or `why_no_real` for each GPU on which such a process has a context. */
void nvml_measure(struct report *report);
