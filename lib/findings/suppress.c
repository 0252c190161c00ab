#include "lib/findings/suppress.h"

#include "lib/common/suppressions.h"
#include "lib/findings/print.h"
#include "lib/log/labels.h"

#include <limits.h>
#include <stdio.h>

static bool any_rule_matches(const struct finding *finding, const char *name) {
    const struct model *model = finding->model;
    for (size_t i = 0; i < model->suppression_count; i++)
        if (suppression_matches(&model->suppressions[i], finding->check, name))
            return true;
    return false;
}

/* The names by which --gen-suppressions tells one line from the rest of its function. */
static bool place_matches(const struct finding *finding, const struct frame *frame) {
    static char place[PATH_MAX + 16]; /* under the lock, and too large for a small stack */
    const struct module *module = frame->module;
    if (!frame->function)
        return any_rule_matches(finding,
                                suppression_address(module->build_id, frame->offset, place));
    snprintf(place, sizeof place, "%s:%d", module->path, frame->line);
    return any_rule_matches(finding, place) || any_rule_matches(finding, path_base(place));
}

static bool frame_matches(const struct finding *finding, const struct frame *frame) {
    const struct module *module = frame->module;
    char name[FUNCTION_NAME_SIZE];
    return (module &&
            (any_rule_matches(finding, module->path) ||
             any_rule_matches(finding, path_base(module->path)) ||
             any_rule_matches(finding, module->library->name) || place_matches(finding, frame))) ||
           (frame_function(finding->model, frame, name) && any_rule_matches(finding, name));
}

bool finding_is_suppressed(const struct finding *finding) {
    struct model *model = finding->model;
    for (unsigned i = 0; model->suppression_count && i < finding->event_count; i++) {
        const struct stack *stack = model_stack(model, &finding->events[i].event);
        for (unsigned j = 0; stack && j < stack->count; j++)
            if (frame_matches(finding, stack->frames[j]))
                return true;
    }
    return false;
}

bool finding_is_ignored(const struct finding *finding) {
    return finding->event_count &&
           (label_ignores(finding->events[0].event.label, finding->check) ||
            label_ignores(finding->events[finding->cause].event.label, finding->check));
}
