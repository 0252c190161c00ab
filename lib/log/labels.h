/* Labels, each known by a number, so that an event can carry one in a word.
 *
 *   the process's:  "epoch 3" ◄── "step 17" ◄──┐
 *   a thread's:     "decoder" ◄── "clip 7"  ◄──┴── joined, with the checks that the thread ignores
 *
 * A label never changes, and equal ones share a number. Old ones that nothing keeps are forgotten.
 * A forgotten number reads as no label, and is not given out again until 2^32 others have been.
 *
 * Everything needs the lock. 0 is no label. The table stays sound in a child that was forked while
 * another thread changed it. */
#pragma once

#include "lib/common/checks.h"
#include "lib/common/text.h"

#include <stdint.h>

enum {
    MAX_LABEL_DEPTH = 16, /* of the process's labels, and of a thread's */
    RECENT_LABELS = 4096  /* these are remembered whether or not anything keeps them */
};

typedef uint64_t check_set;
_Static_assert(CHECK_COUNT <= 64, "a check_set has a bit for each check");

/* These return 0 without memory. A text of more than MAX_LABEL bytes is shortened. */
uint32_t label_nest(uint32_t outer, const char *text);
uint32_t label_join(uint32_t of_process, uint32_t of_thread, check_set ignored);

/* A thread's label, once the process's has become `of_process`. */
uint32_t label_rejoin(uint32_t label, uint32_t of_process);

/* What label_nest or label_join was given first. */
uint32_t label_outer(uint32_t label);

/* Whether all the texts of `then` are still among those of `now`. True if `then` is not known. */
bool label_still_holds(uint32_t then, uint32_t now);

/* The innermost label's text, or NULL. */
const char *label_text(uint32_t label);
check_set label_ignored(uint32_t label);
bool label_ignores(uint32_t label, enum check check);

/* Adds the fields `label`, `labels` and `ignored` to a record, each after a comma, if it has them.
 */
void label_add_fields(struct text *line, uint32_t label);

/* A label that is held is never forgotten. `change` is +1 or -1. */
void label_hold(uint32_t label, int change);

/* When a sweep is due, give label_keep each label that is still in use, and then sweep. */
bool labels_sweep_is_due(void);
void label_keep(uint32_t label);
void labels_sweep(void);
size_t labels_count(void);
