/* Which retain a release undoes, and what doubt that leaves. */
#pragma once

#include "lib/model/reference_record.h"

/* The reference that this release gives back, of a holder that has takers. */
struct reference *release_match(struct model *model, struct primary_holder *holder,
                                const struct thread *thread, const struct event *release);

/* What this owner holds of the taker's references, or NULL. */
struct reference *reference_find(struct model *model, struct taker *taker, uint64_t owner);
