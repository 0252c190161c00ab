/* Which labels the model's records still need, so that the rest can be forgotten. */
#pragma once

#include "lib/model/model.h"

/* Gives each to label_keep. */
void model_keep_labels(struct model *model);
