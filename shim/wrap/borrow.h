/* ctxsan_synchronize waits on contexts that are not its own, and the driver may crash if one ends
 * under a wait. So a call that may end a context is held back while it is borrowed, and a context
 * with such a call under way is not lent. A green context counts as its primary.
 *
 * Each `begin` needs the lock, and gives an ID for the others, or 0. They take it themselves. */
#pragma once

#include "lib/model/context_record.h"

uint32_t borrow_begin(struct context *context);
void borrow_end(uint32_t id);
bool borrow_is_possible(struct context *context); /* under the lock */

uint32_t borrow_ban_begin(struct context *context); /* which may be NULL */
void borrow_await_return(uint32_t id);
void borrow_ban_end(uint32_t id);
