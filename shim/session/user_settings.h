/* The settings that may speak to the user, and so wait for the first CUDA call. These need the
 * lock. */
#pragma once

#include "lib/model/model.h"

void settings_complain(void);
void settings_load_suppressions(struct model *model);
