#include "lib/findings/suppress.h"

#include "lib/common/suppressions.h"
#include "lib/findings/print.h"
#include "lib/log/labels.h"

static bool any_rule_matches(const struct finding *finding, const char *name) {
    const struct model *model = finding->model;
    for (size_t i = 0; i < model->suppression_count; i++)
        if (suppression_matches(&model->suppressions[i], finding->check, name))
            return true;
    return false;
}

bool finding_is_suppressed(const struct finding *finding) {
    struct model *model = finding->model;
    for (unsigned i = 0; model->suppression_count && i < finding->event_count; i++) {
        const struct stack *stack = model_stack(model, &finding->events[i].event);
        for (unsigned j = 0; stack && j < stack->count; j++) {
            const struct module *module = stack->frames[j]->module;
            char name[FUNCTION_NAME_SIZE];
            if ((module && (any_rule_matches(finding, module->path) ||
                            any_rule_matches(finding, path_base(module->path)) ||
                            any_rule_matches(finding, module->library->name))) ||
                (frame_function(model, stack->frames[j], name) && any_rule_matches(finding, name)))
                return true;
        }
    }
    return false;
}

bool finding_is_ignored(const struct finding *finding) {
    return finding->event_count &&
           (label_ignores(finding->events[0].event.label, finding->check) ||
            label_ignores(finding->events[finding->cause].event.label, finding->check));
}
