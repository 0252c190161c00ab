/* What keeps the log flat while the program's live set is.
 *
 * A stack that opens contexts or takes references over and over is *busy*. Its calls are counted
 * and no longer logged. The log catches up when the stack has more alive than ever before, each
 * time that its count has grown by a factor, and at exit. Whatever the log calls alive is ended
 * there at once, so a process that dies may leave its last leak unsaid, and never a false one. */
#pragma once

#include "lib/model/model.h"

struct pace {
    uint64_t calls, next_calls; /* so far, and when the log next catches up */
    uint64_t most_alive;
    bool busy;
};

enum pace_verdict {
    PACE_LOG,
    PACE_HOLD_BACK,
    PACE_CATCH_UP
};

/* Counts a call that leaves its stack with `alive` contexts or references on the GPU. The first
 * `logged_in_full` calls are logged, or fewer in a log that is filling up. */
enum pace_verdict pace_step(struct model *model, struct pace *pace, int ordinal, uint64_t alive,
                            unsigned logged_in_full);

/* For a record that only adds to a context's history: true the first few times from a stack. */
bool busy_allows_history(struct model *model, const struct event *event);

/* After the log has caught up at exit: says so, and holds nothing back from then on. */
void busy_finish(struct model *model);
