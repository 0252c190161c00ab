#include "lib/findings/runtime_frames.h"

#include "lib/findings/print.h"

static bool has_any(const char *name, const char *const *parts) {
    for (; *parts; parts++)
        if (strstr(name, *parts))
            return true;
    return false;
}

static bool is_real_work(const char *name) {
    static const char *const launching[] = {"CallConfiguration", "Launch", "GetKernel", NULL};
    static const char *const harmless[] = {"Get",     "Query", "Peek", "Free",
                                           "Destroy", "Reset", NULL};
    return has_any(name, launching) || (!strncmp(name, "cuda", 4) && !has_any(name, harmless));
}

static struct stack_names read_names(struct model *model, const struct stack *stack) {
    /* PyTorch begins to use a GPU with a query, and raises an exception if that fails. */
    static const char *const first_steps[] = {"_lazy_init", "c10::cuda::ExchangeDevice",
                                              "c10::cuda::SetDevice", NULL};
    const struct module *caller = stack->frames[0]->module;
    struct stack_names names = {.known = true,
                                .from_runtime = caller && caller->origin == ORIGIN_RUNTIME,
                                .real_work = caller && caller->origin == ORIGIN_NVIDIA};
    for (unsigned i = 0; i < stack->count; i++) {
        char name[FUNCTION_NAME_SIZE];
        if (!frame_function(model, stack->frames[i], name)) {
            names.unnamed |= i == 0;
            continue;
        }
        bool runtime = !stack->frames[i]->function && origin_is_runtime_symbol(name);
        names.from_runtime |= runtime && i == 0;
        names.real_work |= runtime ? is_real_work(name) : has_any(name, first_steps);
    }
    return names;
}

struct stack_names runtime_frames_of(struct model *model, const struct event *event) {
    struct stack *stack = model_stack(model, event);
    if (!stack)
        return (struct stack_names){.unnamed = true};
    if (!stack->names.known)
        stack->names = read_names(model, stack);
    return stack->names;
}

bool made_by_nvidia(struct model *model, const struct event *event) {
    const struct stack *stack = model_stack(model, event);
    const struct module *caller = stack ? stack->frames[0]->module : NULL;
    return (caller && caller->origin == ORIGIN_NVIDIA) ||
           runtime_frames_of(model, event).from_runtime;
}

static bool is_public(const char *name) {
    return *name != '_' && strncmp(name, "libcudart_static_", strlen("libcudart_static_")) != 0 &&
           !strstr(name, "::");
}

bool called_through_api(struct model *model, const struct event *event,
                        char name[FUNCTION_NAME_SIZE]) {
    const struct stack *stack = model_stack(model, event);
    bool found = false;
    for (unsigned i = 0; stack && i < stack->count && stack->frames[i]->module; i++) {
        enum origin origin = stack->frames[i]->module->origin;
        bool theirs = origin == ORIGIN_NVIDIA || origin == ORIGIN_RUNTIME;
        char each[FUNCTION_NAME_SIZE];
        if (!frame_function(model, stack->frames[i], each))
            continue;
        if (!theirs && origin != ORIGIN_SYSTEM && !origin_is_runtime_symbol(each))
            break;
        if (origin != ORIGIN_SYSTEM && is_public(each)) {
            memcpy(name, each, sizeof each);
            found = true;
        }
    }
    return found;
}

bool runtime_will_retry(struct model *model, const struct call *call, const struct event *event) {
    struct stack_names names = runtime_frames_of(model, event);
    /* A stripped library may hold a copy of the runtime that we cannot recognise. */
    return names.from_runtime || (names.unnamed && (call->flags & CALL_RETRIED));
}
