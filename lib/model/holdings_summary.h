/* The holders of one place, added up for people. Needs the lock. */
#pragma once

#include "lib/model/holdings.h"

struct share {
    const struct holder *largest;
    int64_t bytes, count, at_peak;
};

/* The key that a holder is added up under. */
typedef uint64_t share_key(const struct model *model, const struct holder *holder);

/* By the user's line of Python, which a framework reaches by many paths; else by whole stack. */
share_key share_by_line, share_by_library;

/* The largest first: now, or with `or_at_peak` at either time. Returns how many there are, which
 * may be more than `most`. */
size_t holdings_shares(const struct model *model, unsigned place, share_key *key, bool or_at_peak,
                       struct share *shares, size_t most);

/* A `memory` record for each place. They are left out of a log that is short of room. */
void holdings_log(struct model *model);
