#include "lib/checks/setup_checks.h"
#include "lib/findings/findings.h"

enum {
    SEARCHED = 256 /* of the live contexts, newest first */
};

static bool may_overlap(const struct context *green, const struct context *other) {
    return other->worked && other->state == CONTEXT_ALIVE && other->device == green->device &&
           other->split.id && other->split.id != green->split.id &&
           other->split.input == green->split.input;
}

static void report(struct model *model, struct context *first, struct context *second) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_GREEN_OVERLAP, SEVERITY_NOTE,
                      second->split.event.stack))
        return;
    finding_add_event(&finding, "split again", &second->split.event, second);
    finding_add_event(&finding, "split", &first->split.event, first);
    finding_add_created(&finding, second);
    finding_add_created(&finding, first);
    finding_close(&finding,
                  "unless they are meant to share SMs, make both from the groups of one split, or "
                  "one from its remainder",
                  "green contexts #%u and #%u both work on GPU %d and may share SMs: they come "
                  "from separate splits of the same SMs",
                  first->id, second->id, first->device);
}

void check_green_overlap(struct model *model, struct context *green) {
    struct context *oldest = model->contexts.alive, *other = oldest;
    for (unsigned i = 0; green->split.id && i < SEARCHED && (!i || other != oldest); i++) {
        other = other->prev;
        if (!may_overlap(green, other))
            continue;
        bool later = green->split.id > other->split.id;
        report(model, later ? other : green, later ? green : other);
        return;
    }
}
