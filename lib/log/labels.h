/* Labels, each known by a number. One also says which checks its thread ignores. */
#pragma once

#include "lib/common/checks.h"
#include "lib/common/text.h"

#include <stdint.h>

/* These need the lock. */

/* The innermost label's text, or NULL. */
const char *label_text(uint32_t label);
bool label_ignores(uint32_t label, enum check check);

/* Adds the fields `label`, `labels` and `ignored` to a record, each after a comma, if it has them.
 */
void label_add_fields(struct text *line, uint32_t label);
