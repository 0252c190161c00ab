/* Who holds a device's primary context: references by holder, stack and thread. */
#pragma once

#include "lib/model/model.h"

const struct library *primary_refs_holder(const struct model *model, const struct event *event);
void primary_refs_take(struct model *model, int ordinal, const struct event *event);

/* The reference that a release by this caller gives back, or NULL if it has none. */
struct reference *primary_refs_find_own(const struct model *model, const struct device *device,
                                        const struct event *event);
struct reference *primary_refs_find_other(const struct device *device,
                                          const struct library *holder);

/* Logs a release, which takes one off `reference` unless that is NULL. */
void primary_refs_give_back(struct model *model, int ordinal, struct reference *reference,
                            const struct event *event, bool refused);

/* At a reset or end: references may still be given back, but are no longer leaks. */
void primary_refs_mark_before_reset(struct device *device);

/* Logs the references that a busy call site's records have held back. */
void primary_refs_flush(struct model *model, int ordinal);
