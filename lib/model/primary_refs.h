/* Who holds a GPU's primary context.
 *
 * The driver keeps one count, and a release does not say which retain it undoes. It is matched with
 * a retain of its own library: of its own thread if there is one, then the one whose stack is most
 * like its own, then the newest. The takers that it might have undone instead remember that. */
#pragma once

#include "lib/model/reference_record.h"

void primary_refs_take(struct model *model, struct thread *thread, int ordinal,
                       const struct event *event);

/* One of the references of this library, or of any other. NULL if there is none. */
const struct reference *primary_refs_find_own(const struct device *device,
                                              const struct library *holder);
const struct reference *primary_refs_find_other(const struct device *device,
                                                const struct library *holder);

/* Logs a release, which takes a reference from its library if that has one. */
void primary_refs_give_back(struct model *model, struct thread *thread, int ordinal,
                            const struct event *event, bool refused);

/* At a reset or end: references may still be given back, but are no longer leaks. Returns whether
 * the log has any of them. */
bool primary_refs_settle(struct model *model, struct device *device);

/* For a reset that drops a reference, once they are settled. False if the library has none. */
bool primary_refs_drop(struct device *device, const struct library *holder);

void primary_refs_end_thread(struct model *model, struct thread *thread);
void primary_refs_catch_up(struct model *model);
