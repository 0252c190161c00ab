/* How much is held in one place, such as a GPU: now, at its peak, and over time by library. The
 * plot has a fixed size: when it is full, its spans become twice as long. Needs the lock. */
#pragma once

#include "lib/model/model.h"

struct place {
    struct status_place *now;
    struct status_plot *plot;
    int64_t span_length, span_end, span_high;
    unsigned span_count, library_count;
    const char *libraries[PLOT_SERIES];
    struct holder *ended;    /* kept while they are part of the peak */
    _Atomic bool identified; /* its UUID has been asked for */
};

struct place *place_new(struct model *model, unsigned index); /* NULL without memory */

/* The library's series in the plot. Its name is known by its address. */
unsigned place_series(struct model *model, struct place *place, const char *library);

/* Returns whether this is a new peak. */
bool place_change(struct place *place, unsigned series, int64_t change, int64_t time);

/* Within one pool, which leaves the total as it is. */
void place_move(struct place *place, unsigned from, unsigned to, int64_t bytes, int64_t time);
void place_identify(struct place *place, const unsigned char uuid[UUID_SIZE]);
