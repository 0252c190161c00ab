/* What must hold of the model whenever its lock is free. The unit tests check it, and so does a
 * shim built with WITH_INVARIANTS, as the tests' unoptimised and sanitised ones are. */
#pragma once

#include "lib/model/model.h"

/* Aborts if anything does not hold. Returns how many records it looked at. */
size_t model_check_invariants(struct model *model);
