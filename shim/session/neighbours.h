/* The other live processes that log to this folder, as their status files show them. They are
 * asked when an allocation fails, since they may be gone before anyone reads the report. */
#pragma once

#include "lib/model/status_record.h"

/* In the guard, without the lock. Adds those that have memory on this GPU. */
void neighbours_find(const unsigned char uuid[UUID_SIZE], struct shortage *shortage);
